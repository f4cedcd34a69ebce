{{- with .Values.autoscaling }}
{{- if and (.keda).enabled (not .enabled) }}{{ fail "autoscaling.keda.enabled does nothing without autoscaling.enabled. Set both, or neither" }}{{ end }}
{{- if and (include "headrace.hasServers" $) .enabled }}
{{- $keda := .keda | default dict }}
{{- if $.Values.perNode.enabled }}{{ fail "autoscaling cannot go with perNode, which runs one server a node. Turn one of them off" }}{{ end }}
{{- if not (or .queueDepth .cpuPercent (and $keda.enabled $keda.extraTriggers)) }}{{ fail "autoscaling needs a target. Set autoscaling.queueDepth or autoscaling.cpuPercent" }}{{ end }}
{{- if and .cpuPercent (not (include "headrace.threads" $)) }}{{ fail "autoscaling.cpuPercent is a share of resources.requests.cpu. Set that, or the limit" }}{{ end }}
{{- $name := include "headrace.fullname" $ | quote }}
{{- $oneAtATime := list (dict "type" "Pods" "value" 1 "periodSeconds" 120) }}
{{- $behavior := dict "scaleDown" (dict "stabilizationWindowSeconds" .scaleDownSeconds "policies" $oneAtATime) | toJson }}
{{- if $keda.enabled -}}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
{{- /* Without this, KEDA refuses the upgrade that replaces the chart's own autoscaler. */}}
{{ include "headrace.metadata" (dict "root" $ "annotations" (dict "scaledobject.keda.sh/transfer-hpa-ownership" "true")) }}
spec:
  scaleTargetRef: { name: {{ $name }} }
  minReplicaCount: {{ .minReplicas }}
  maxReplicaCount: {{ .maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig: { name: {{ $name }}, behavior: {{ $behavior }} }
  triggers:
    {{- with .queueDepth }}
    - type: prometheus
      metadata:
        serverAddress: {{ required "autoscaling.keda.prometheusAddress must say where to read the queue's depth" $keda.prometheusAddress | quote }}
        {{- if not $.Values.monitoring.serviceMonitor.enabled }}{{ fail "autoscaling.keda needs the series of monitoring.serviceMonitor. Enable that too" }}{{ end }}
        query: {{ printf "sum(avg_over_time(headrace_queue_depth{%s}[2m]))" (include "headrace.series" $) | quote }}
        threshold: {{ quote . }}
      {{- with $keda.authenticationRef }}
      authenticationRef: {{ toJson . }}
      {{- end }}
    {{- end }}
    {{- with .cpuPercent }}
    - { type: cpu, metricType: Utilization, metadata: { value: {{ quote . }}, containerName: headrace } }
    {{- end }}
    {{- with $keda.extraTriggers }}{{ toYaml . | nindent 4 }}{{ end }}
{{- else -}}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
{{ include "headrace.metadata" (dict "root" $) }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $name }} }
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  behavior: {{ $behavior }}
  metrics:
    {{- with .queueDepth }}
    - type: Pods
      pods:
        metric: { name: headrace_queue_depth }
        target: { type: AverageValue, averageValue: {{ quote . }} }
    {{- end }}
    {{- with .cpuPercent }}
    {{- /* Of the server alone, whatever its sidecars use. */}}
    - type: ContainerResource
      containerResource: { name: cpu, container: headrace, target: { type: Utilization, averageUtilization: {{ . }} } }
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
