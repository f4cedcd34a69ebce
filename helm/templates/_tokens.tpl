{{/* Each key of the Secret, with the role of its tokens. */}}
{{- define "headrace.tokenRoles" -}}
api-tokens: API
admin-tokens: ADMIN
run-tokens: RUN
metrics-token: METRICS
{{- end -}}

{{/* The keys that are mounted as files, and so rotate in a running pod. A pod does not start if one is missing. */}}
{{- define "headrace.mountedKeys" -}}
{{- $keys := include "headrace.tokenRoles" . | fromYaml | keys -}}
{{- if .Values.auth.existingSecret -}}
{{- $keys = append (.Values.auth.existingKeys | default list) "api-tokens" -}}
{{- if .Values.monitoring.serviceMonitor.enabled }}{{ $keys = append $keys "metrics-token" }}{{ end -}}
{{- end -}}
{{- uniq $keys | sortAlpha | toJson -}}
{{- end -}}

{{- define "headrace.tokenEnv" -}}
{{- $mounted := include "headrace.mountedKeys" . | fromJsonArray -}}
{{- range $key, $role := include "headrace.tokenRoles" . | fromYaml }}
{{- if has $key $mounted }}
- { name: HEADRACE_{{ $role }}_TOKENS_FILE, value: /etc/headrace/tokens/{{ $key }} }
{{- else }}
- name: HEADRACE_{{ $role }}_TOKENS
  valueFrom: { secretKeyRef: { name: {{ include "headrace.secretName" $ | quote }}, key: {{ $key }}, optional: true } }
{{- end }}
{{- end }}
{{- end -}}
