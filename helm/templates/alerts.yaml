{{- if and (include "headrace.hasServers" .) .Values.monitoring.alerts.enabled -}}
{{- if not .Values.monitoring.serviceMonitor.enabled }}{{ fail "monitoring.alerts needs the series of monitoring.serviceMonitor. Enable that too" }}{{ end -}}
{{- $limit := include "headrace.bytes" .Values.resources.limits.memory -}}
{{- $percent := .Values.monitoring.alerts.failurePercent | default 5 | toString -}}
{{- $seconds := .Values.monitoring.alerts.latencySeconds | default 2.5 | toString -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "headrace.metadata" (dict "root" . "labels" .Values.monitoring.labels) }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "RELEASE" (include "headrace.series" .) | replace "MEMORY_LIMIT" $limit | replace "FAILURE_PERCENT" $percent | replace "LATENCY_SECONDS" $seconds | fromYaml | toYaml | nindent 2 }}
{{- end }}
