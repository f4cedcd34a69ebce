{{- with .Values.monitoring.serviceMonitor }}
{{- if and (include "headrace.hasServers" $) .enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "headrace.metadata" (dict "root" $ "labels" $.Values.monitoring.labels) }}
spec:
  selector:
    matchLabels: {{- include "headrace.selector" $ | nindent 6 }}
  endpoints:
    - path: /metrics
      interval: {{ .interval }}
      {{- if $.Values.auth.enabled }}
      authorization:
        type: Bearer
        credentials: { name: {{ include "headrace.secretName" $ | quote }}, key: metrics-token }
      {{- end }}
      {{- if $.Values.tls.existingSecret }}
      {{- $name := printf "%s.%s.svc" (include "headrace.fullname" $) $.Release.Namespace }}
      {{- $ca := dict "secret" (dict "name" $.Values.tls.existingSecret "key" "ca.crt") }}
      port: https
      scheme: https
      tlsConfig: {{ .tlsConfig | default (dict "serverName" $name "ca" $ca) | toJson }}
      {{- else }}
      port: http
      {{- end }}
{{- end }}
{{- end }}
