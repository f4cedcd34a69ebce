{{- if and .Values.auth.enabled (not .Values.auth.existingSecret) -}}
{{- /* An upgrade keeps the tokens that clients already have. */ -}}
{{- $present := (lookup "v1" "Secret" .Release.Namespace (include "headrace.fullname" .)).data | default dict -}}
apiVersion: v1
kind: Secret
{{ include "headrace.metadata" (dict "root" .) }}
data:
  {{- range list "api-tokens" "admin-tokens" "metrics-token" }}
  {{ . }}: {{ get $present . | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
{{- end }}
