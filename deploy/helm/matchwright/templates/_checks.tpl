{{/* Not empty if the frontends have no database but the one that the Secret's history-url names. */}}
{{- define "matchwright.needsHistoryUrl" -}}
{{- $frontend := (include "matchwright.services" . | fromYaml).frontend -}}
{{- $inConfig := regexMatch `(?m)^\s*(history\.url|history\s*=\s*\{[^}]*\burl|\[history\][^\[]*^\s*url)\s*=\s*["']postgres` .Values.config -}}
{{- $inEnv := false -}}
{{- range $frontend.env }}{{ $inEnv = or $inEnv (eq .name "MATCHWRIGHT_HISTORY__URL") }}{{ end -}}
{{- if and (int $frontend.replicas) (not $inConfig) (not $inEnv) }}true{{ end -}}
{{- end }}

{{/* Refuses a deployment that has no Redis, or whose frontends would each keep their own ratings. */}}
{{- define "matchwright.check" -}}
{{- $given := .Values.secrets -}}
{{- $name := include "matchwright.secretName" . -}}
{{- $entries := dict "redis-url" $given.redisUrl "history-url" $given.historyUrl -}}
{{- if not $given.redisUrl -}}
  {{- /* `helm template` sees no cluster. It trusts a named Secret, whose entries the pods require. */ -}}
  {{- $found := (lookup "v1" "Secret" .Release.Namespace $name).data -}}
  {{- $entries = $found | default (dict "redis-url" $given.name "history-url" $given.name) -}}
{{- end -}}
{{- if not (get $entries "redis-url") -}}
  {{- fail "the services need Redis; give secrets.redisUrl, or in secrets.name a Secret with the entry redis-url" -}}
{{- end -}}
{{- if and (include "matchwright.needsHistoryUrl" .) (not (get $entries "history-url")) -}}
  {{- fail "each frontend pod would keep ratings of its own, and lose them when it is replaced; give a PostgreSQL URL in secrets.historyUrl, or as the entry history-url of your Secret" -}}
{{- end -}}
{{- end }}
