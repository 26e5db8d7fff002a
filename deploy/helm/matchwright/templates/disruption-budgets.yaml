{{- range $name, $service := include "matchwright.services" . | fromYaml }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "matchwright.name" $ }}-{{ $name }}
  labels:
    {{- include "matchwright.labels" $ | nindent 4 }}
spec:
  maxUnavailable: {{ int $service.maxUnavailable }}
  # While Redis is away no pod is ready, and that should not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- toYaml $service.selector | nindent 6 }}
{{- end }}
