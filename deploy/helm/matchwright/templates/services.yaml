{{- range $name, $service := omit (include "matchwright.services" . | fromYaml) "director" }}
{{- range $prefix := list (include "matchwright.name" $) (ternary "open-match" "" $.Values.openMatchNames) | compact }}
{{- $isAlias := eq $prefix "open-match" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $prefix }}-{{ $name }}
  labels:
    {{- include "matchwright.labels" $ | nindent 4 }}
  {{- if and $service.serviceAnnotations (not $isAlias) }}
  annotations:
    {{- toYaml $service.serviceAnnotations | nindent 4 }}
  {{- end }}
spec:
  type: {{ ternary "ClusterIP" $service.serviceType $isAlias }}
  {{- if $isAlias }}
  {{- /* Headless, as Open Match's are, so that a gRPC client can spread its calls over the pods. */}}
  clusterIP: None
  {{- end }}
  selector:
    {{- toYaml $service.selector | nindent 4 }}
  ports:
    {{- range $kind, $port := $service.ports }}
    {{- /* A mesh reads the protocol from the name. */}}
    - name: {{ if $.Values.tls.secretName }}tls-{{ end }}{{ $kind }}
      port: {{ int $port }}
      targetPort: {{ $kind }}
    {{- end }}
{{- end }}
{{- end }}
