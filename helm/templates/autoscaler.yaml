{{- with .Values.autoscaling }}
{{- if .enabled }}
{{- if $.Values.perNode.enabled }}{{ fail "autoscaling cannot go with perNode, which runs one server a node. Turn one of them off" }}{{ end -}}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
{{ include "headrace.metadata" (dict "root" $) }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "headrace.fullname" $ | quote }} }
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Pods
      pods:
        metric: { name: headrace_queue_depth }
        target: { type: AverageValue, averageValue: {{ quote .queueDepth }} }
  behavior:
    scaleDown:
      stabilizationWindowSeconds: {{ .scaleDownSeconds }}
      policies:
        - { type: Pods, value: 1, periodSeconds: 120 }
{{- end }}
{{- end }}
