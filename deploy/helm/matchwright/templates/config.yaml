apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "matchwright.name" . }}
  labels:
    {{- include "matchwright.labels" . | nindent 4 }}
data:
  matchwright.toml: {{ .Values.config | toJson }}
  {{- range $name, $text := .Values.files }}
  {{ $name | toJson }}: {{ $text | toJson }}
  {{- end }}
