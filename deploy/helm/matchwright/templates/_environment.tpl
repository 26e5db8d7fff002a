{{/* The variables of one service, which win over the config file. Takes `root`, `name` and `service`. */}}
{{- define "matchwright.environment" -}}
{{- $values := .root.Values -}}
{{- $settings := dict
  "LOG__FORMAT" "json"
  "METRICS__LISTEN" "0.0.0.0"
  "METRICS__PORT" (int $values.metricsPort)
  "SHUTDOWN_TIMEOUT" (printf "%ds" (int $values.shutdownSeconds))
-}}
{{- if .service.ports -}}
  {{- $_ := set $settings "LISTEN" "0.0.0.0" -}}
  {{- $_ := set $settings "DRAIN_DELAY" (printf "%ds" (int $values.drainSeconds)) -}}
  {{- range $kind, $port := .service.ports -}}
    {{- $_ := set $settings (printf "%s__%s_PORT" $.name $kind | upper) (int $port) -}}
  {{- end -}}
  {{- if $values.tls.secretName -}}
    {{- $_ := set $settings "TLS__CERTIFICATE" "/etc/matchwright-tls/tls.crt" -}}
    {{- $_ := set $settings "TLS__KEY" "/etc/matchwright-tls/tls.key" -}}
  {{- end -}}
{{- else -}}
  {{- $scheme := ternary "http" "https" (empty $values.tls.secretName) -}}
  {{- $backend := printf "%s://%s-backend:50505" $scheme (include "matchwright.name" .root) -}}
  {{- $_ := set $settings "DIRECTOR__BACKEND" $backend -}}
  {{- if and $values.tls.secretName $values.tls.trustItsAuthority -}}
    {{- $_ := set $settings "TLS__CA" "/etc/matchwright-tls/ca.crt" -}}
  {{- end -}}
{{- end -}}
{{- if eq .name "backend" -}}
  {{- $_ := set $settings "DATA_DIR" "/tmp/matchwright" -}}
{{- end -}}
{{- /* What the service's own `env` names is left to it. */ -}}
{{- range .service.env }}{{ $_ := unset $settings (trimPrefix "MATCHWRIGHT_" .name) }}{{ end -}}
{{- $required := list "redis-url" -}}
{{- if include "matchwright.needsHistoryUrl" .root }}{{ $required = append $required "history-url" }}{{ end -}}

{{- range $key, $value := $settings }}
- name: MATCHWRIGHT_{{ $key }}
  value: {{ $value | quote }}
{{- end }}
{{- range $entry, $variable := .service.secrets }}
- name: {{ $variable }}
  valueFrom:
    secretKeyRef:
      name: {{ include "matchwright.secretName" $.root | quote }}
      key: {{ $entry }}
      optional: {{ not (has $entry $required) }}
{{- end }}
{{- with .service.env }}
{{ toYaml . }}
{{- end }}
{{- end }}
