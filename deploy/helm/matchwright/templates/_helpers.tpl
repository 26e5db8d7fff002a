{{/* What the objects' names start with, short enough for any service's name after it. */}}
{{- define "matchwright.name" -}}
{{- $name := ternary .Release.Name (printf "%s-matchwright" .Release.Name) (contains "matchwright" .Release.Name) -}}
{{- $name | trunc 54 | trimSuffix "-" -}}
{{- end }}

{{- define "matchwright.secretName" -}}
{{- .Values.secrets.name | default (include "matchwright.name" .) -}}
{{- end }}

{{- define "matchwright.labels" -}}
app.kubernetes.io/name: matchwright
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/*
The services as YAML, by name: each one's values over the defaults, with its ports, the entries of
the Secret that it needs, and the labels that select its pods.
*/}}
{{- define "matchwright.services" -}}
{{- $redis := dict "redis-url" "MATCHWRIGHT_REDIS" -}}
{{- $stores := merge (dict "history-url" "MATCHWRIGHT_HISTORY__URL") $redis -}}
{{- $ofFrontend := dict "token-secret" "MATCHWRIGHT_AUTH__TOKEN_SECRET" -}}
{{- $services := dict
  "frontend" (dict "ports" (dict "grpc" 50504 "http" 51504) "secrets" (merge $ofFrontend $stores))
  "query" (dict "ports" (dict "grpc" 50503 "http" 51503) "secrets" $redis)
  "backend" (dict "ports" (dict "grpc" 50505 "http" 51505) "secrets" $stores)
  "director" (dict "secrets" (dict "director-key" "MATCHWRIGHT_DIRECTOR__KEY"))
-}}
{{- range $name, $service := $services -}}
  {{- /* Not `merge`, to which 0 replicas are no value. */ -}}
  {{- range $values := list $.Values.defaults (get $.Values $name) -}}
    {{- range $key, $value := $values }}{{ $_ := set $service $key $value }}{{ end -}}
  {{- end -}}
  {{- $_ := set $service "selector" (dict
    "app.kubernetes.io/name" "matchwright"
    "app.kubernetes.io/instance" $.Release.Name
    "app.kubernetes.io/component" $name
  ) -}}
{{- end -}}
{{- toYaml $services -}}
{{- end }}
