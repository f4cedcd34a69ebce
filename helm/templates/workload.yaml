{{- if include "headrace.hasServers" . -}}
apiVersion: apps/v1
kind: {{ ternary "DaemonSet" "Deployment" .Values.perNode.enabled }}
{{ include "headrace.metadata" (dict "root" .) }}
spec:
  {{- if not .Values.perNode.enabled }}
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  strategy:
    type: RollingUpdate
    {{- if include "headrace.isClaimExclusive" . }}
    {{- /* A successor on another node cannot start until this pod lets the volume go. */}}
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
    {{- else }}
    rollingUpdate: {{ toJson .Values.rollingUpdate }}
    {{- end }}
  {{- end }}
  selector:
    matchLabels: {{- include "headrace.selector" . | nindent 6 }}
  template: {{- include "headrace.pod" . | nindent 4 }}
{{- end }}
