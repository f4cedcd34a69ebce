{{- define "headrace.container" -}}
{{- $resources := deepCopy .Values.resources -}}
{{- if and .Values.gpu.enabled .Values.gpu.exclusive -}}
{{- $_ := set $resources.limits .Values.gpu.resourceName .Values.gpu.count -}}
{{- end -}}
{{- $tag := .Values.image.tag | default (print .Chart.AppVersion (ternary "-gpu" "-cpu" .Values.gpu.enabled)) -}}
name: headrace
image: {{ printf "%s:%s" .Values.image.repository $tag | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
ports:
  - { name: http, containerPort: 8000 }
  - { name: grpc, containerPort: 8001 }
env: {{- include "headrace.env" . | trim | nindent 2 }}
{{- with .Values.extraEnvFrom }}
envFrom: {{- toYaml . | nindent 2 }}
{{- end }}
resources: {{- toYaml $resources | nindent 2 }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- range $probe, $path := dict "startup" "/healthz" "liveness" "/healthz" "readiness" "/readyz" }}
{{ $probe }}Probe:
  httpGet: { path: {{ $path }}, port: http, scheme: {{ if $.Values.tls.existingSecret }}HTTPS{{ else }}HTTP{{ end }} }
  {{- with get $.Values.probes $probe }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
volumeMounts:
  - { name: state, mountPath: /var/lib/headrace }
  {{- if .Values.tls.existingSecret }}
  {{- /* With no subPath, so that a renewed certificate reaches the server. */}}
  - { name: tls, mountPath: /etc/headrace/tls, readOnly: true }
  {{- end }}
  {{- range .Values.data }}
  - {{ merge (dict "name" (print "data-" .name) "readOnly" true) (pick . "mountPath" "subPath") | toJson }}
  {{- end }}
{{- end -}}

{{- define "headrace.pod" -}}
metadata:
  labels: {{- merge (include "headrace.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 4 }}
  {{- with .Values.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "headrace.fullname" . | quote }}
  {{- /* A Service named headrace would otherwise set HEADRACE_PORT to its own address. */}}
  enableServiceLinks: false
  {{- /* After its grace the server takes up to 5 s to free its pipelines. */}}
  terminationGracePeriodSeconds: {{ add .Values.shutdown.delaySeconds .Values.shutdown.graceSeconds 10 }}
  securityContext: {{- toYaml .Values.podSecurityContext | nindent 4 }}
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
  {{- range $key := list "runtimeClassName" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
  {{- with get $.Values $key }}
  {{- dict $key . | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- with .Values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  containers:
    - {{ include "headrace.container" . | indent 6 | trim }}
  volumes:
    - {{ merge (dict "name" "state") (.Values.stateVolume | default (dict "emptyDir" dict)) | toJson }}
    {{- with .Values.tls.existingSecret }}
    - { name: tls, secret: { secretName: {{ quote . }} } }
    {{- end }}
    {{- range .Values.data }}
    - {{ merge (dict "name" (print "data-" .name)) .volume | toJson }}
    {{- end }}
{{- end -}}
