{{- $given := .Values.secrets }}
{{- if $given.redisUrl }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "matchwright.secretName" . | quote }}
  labels:
    {{- include "matchwright.labels" . | nindent 4 }}
data:
  {{- range $entry, $value := dict "redis-url" $given.redisUrl "history-url" $given.historyUrl "director-key" $given.directorKey "token-secret" $given.tokenSecret }}
  {{- if $value }}
  {{ $entry }}: {{ b64enc $value | quote }}
  {{- end }}
  {{- end }}
{{- else if or $given.historyUrl $given.directorKey $given.tokenSecret }}
{{- fail "secrets.redisUrl is missing; give it beside the other secrets, or put them all in the Secret that secrets.name names" }}
{{- end }}
