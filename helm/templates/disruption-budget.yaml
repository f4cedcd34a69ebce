{{- /* A drain leaves a DaemonSet's pods alone. */ -}}
{{- if and (include "headrace.hasServers" .) .Values.disruptionBudget.enabled (not .Values.perNode.enabled) -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "headrace.metadata" (dict "root" .) }}
spec:
  maxUnavailable: {{ toJson .Values.disruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "headrace.selector" . | nindent 6 }}
{{- end }}
