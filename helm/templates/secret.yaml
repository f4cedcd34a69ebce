{{- if and (include "headrace.hasServers" .) .Values.auth.enabled (not .Values.auth.existingSecret) -}}
{{- /* An upgrade keeps the tokens that clients already have. */ -}}
{{- $present := (lookup "v1" "Secret" .Release.Namespace (include "headrace.fullname" .)).data | default dict -}}
apiVersion: v1
kind: Secret
{{ include "headrace.metadata" (dict "root" .) }}
data:
  {{- range include "headrace.mountedKeys" . | fromJsonArray }}
  {{- /* A key that was emptied, to revoke its tokens, stays empty. */}}
  {{ . }}: {{ ternary (get $present . | default "") (randAlphaNum 40 | b64enc) (hasKey $present .) | quote }}
  {{- end }}
{{- end }}
