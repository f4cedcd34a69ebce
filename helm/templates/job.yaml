{{- with .Values.job }}
{{- if .enabled }}
{{- if semverCompare "<1.29.0-0" $.Capabilities.KubeVersion.Version }}{{ fail "job needs Kubernetes 1.29, which retries each index by itself" }}{{ end }}
{{- $object := include "headrace.metadata" (dict "root" $ "labels" .labels) | fromYaml }}
{{- $_ := mergeOverwrite $object.metadata.labels (include "headrace.jobSelector" $ | fromYaml) }}
{{- with include "headrace.jobSpecText" $ }}
{{- /* The Job's own copy, so that a pod that starts late runs the same spec as the others. */}}
{{- $_ := set $object.metadata "name" (include "headrace.jobName" (dict "root" $ "content" .)) }}
---
apiVersion: v1
kind: ConfigMap
{{ toYaml $object }}
immutable: true
data:
  pipeline.json: {{ toJson . }}
{{- end }}
{{- /* An upgrade that changes the fixed part replaces the Job, and the new one goes on with the same output. */}}
{{- $fixed := include "headrace.jobFixedPart" $ | fromYaml }}
{{- $_ := set $object.metadata "name" (include "headrace.jobName" (dict "root" $ "content" (toJson $fixed))) }}
---
apiVersion: batch/v1
kind: Job
{{ toYaml $object }}
spec:
  parallelism: {{ coalesce .parallelism .workers 1 | toJson }}
  {{- with .activeDeadlineSeconds }}
  activeDeadlineSeconds: {{ toJson . }}
  {{- end }}
  {{- /* Left out otherwise, since a queue such as Kueue sets it. */}}
  {{- if .suspend }}
  suspend: true
  {{- end }}
  {{- toYaml $fixed | nindent 2 }}
{{- with $.Values.networkPolicy }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "headrace.metadata" (dict "root" $ "suffix" "-job") }}
spec:
  podSelector:
    matchLabels: {{- include "headrace.jobSelector" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    {{- if .restrictEgress }}
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- with .extraEgress }}{{ toYaml . | nindent 4 }}{{ end }}
    {{- else }}
    - {}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
