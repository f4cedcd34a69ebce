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
    rollingUpdate: {{ toJson .Values.rollingUpdate }}
  {{- end }}
  selector:
    matchLabels: {{- include "headrace.selector" . | nindent 6 }}
  template: {{- include "headrace.pod" . | nindent 4 }}
