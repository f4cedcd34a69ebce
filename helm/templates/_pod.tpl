{{- define "headrace.container" -}}
name: headrace
image: {{ include "headrace.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
ports:
  - { name: http, containerPort: 8000 }
  - { name: grpc, containerPort: 8001 }
env: {{- include "headrace.env" . | trim | nindent 2 }}
{{- with .Values.extraEnvFrom }}
envFrom: {{- toYaml . | nindent 2 }}
{{- end }}
resources: {{- include "headrace.resources" . | nindent 2 }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- range $probe, $path := dict "startup" "/healthz" "liveness" "/healthz" "readiness" "/readyz" }}
{{ $probe }}Probe:
  httpGet: { path: {{ $path }}, port: http, scheme: {{ if $.Values.tls.existingSecret }}HTTPS{{ else }}HTTP{{ end }} }
  {{- with get $.Values.probes $probe }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
volumeMounts: {{- include "headrace.volumeMounts" . | nindent 2 }}
{{- end -}}

{{- define "headrace.pod" -}}
metadata:
  labels: {{- merge (include "headrace.labels" . | fromYaml) .Values.podLabels (.Values.commonLabels | default dict) | toYaml | nindent 4 }}
  {{- with merge dict (.Values.podAnnotations | default dict) (.Values.commonAnnotations | default dict) }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "headrace.accountName" . | quote }}
  {{- /* The specs are in ConfigMaps, and an existing account may not mount its token by itself. */}}
  automountServiceAccountToken: true
  {{- /* A Service named headrace would otherwise set HEADRACE_PORT to its own address. */}}
  enableServiceLinks: false
  {{- /* After its grace the server takes up to 5 s to free its pipelines. */}}
  terminationGracePeriodSeconds: {{ add .Values.shutdown.delaySeconds .Values.shutdown.graceSeconds 10 }}
  securityContext: {{ include "headrace.podSecurityContext" . }}
  {{- if .Values.perNode.enabled }}
  {{- /* This also gives the pod the node's /dev/shm. */}}
  hostIPC: true
  hostPID: {{ .Values.perNode.hostPID }}
  {{- else if not .Values.topologySpreadConstraints }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "headrace.selector" . | nindent 10 }}
  {{- end }}
  {{- with .Values.topologySpreadConstraints }}
  topologySpreadConstraints: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- include "headrace.placement" . | trim | nindent 2 }}
  {{- with .Values.initContainers }}
  initContainers: {{- tpl (toYaml .) $ | nindent 4 }}
  {{- end }}
  containers:
    - {{ include "headrace.container" . | indent 6 | trim }}
    {{- with .Values.sidecars }}{{ tpl (toYaml .) $ | nindent 4 }}{{ end }}
  volumes: {{- include "headrace.volumes" . | nindent 4 }}
{{- end -}}
