{{/* Under another name, so that the Service and the disruption budget pass the Job's pods over. */}}
{{- define "headrace.jobSelector" -}}
app.kubernetes.io/name: {{ include "headrace.name" . }}-job
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The JSON of the Job's pipeline, if that is one of `pipelines`. */}}
{{- define "headrace.jobSpecText" -}}
{{- $name := required "job.pipeline must name one of pipelines, or a spec file" .Values.job.pipeline -}}
{{- with get (.Values.pipelines | default dict) $name -}}
{{- include "headrace.specText" (dict "name" $name "given" .) -}}
{{- else -}}
{{- if not (or (contains "/" $name) (eq $name "classify")) }}{{ fail (printf "job.pipeline is %s, which is neither one of pipelines nor a path" $name) }}{{ end -}}
{{- end -}}
{{- end -}}

{{/* A name that changes with its `content`. It leaves room for the index in a pod's host name. */}}
{{- define "headrace.jobName" -}}
{{- include "headrace.fullname" .root | trunc 48 | trimSuffix "-" }}-{{ printf "%s %s" (include "headrace.fullname" .root) .content | sha256sum | trunc 8 -}}
{{- end -}}

{{- define "headrace.jobOutput" -}}
{{- $output := .Values.job.output | default "" -}}
{{- if hasPrefix "s3://" $output -}}
{{- trimSuffix "/" $output }}/
{{- else if and .Values.job.outputVolume (not (contains "://" $output)) -}}
{{- /* Cleaned first, so that no `..` leads out of the volume. */ -}}
{{- print "/output" (clean (print "/" $output)) | clean }}/
{{- else -}}
{{- fail "job.output must be s3://BUCKET/PREFIX, or a folder in job.outputVolume" -}}
{{- end -}}
{{- end -}}

{{- define "headrace.jobContainer" -}}
{{- $job := .Values.job -}}
{{- $hasSpec := include "headrace.jobSpecText" . -}}
{{- $args := concat (list "run" (ternary $job.pipeline "/etc/headrace/job/pipeline.json" (empty $hasSpec))) ($job.inputs | default list) -}}
{{- $args = concat $args (list "--output" (include "headrace.jobOutput" .) "--format" ($job.format | default "tar")) -}}
{{- with $job.shardSize }}{{ $args = concat $args (list "--shard-size" (toJson .)) }}{{ end -}}
{{- if include "headrace.isOn" (list $job.allowFailures) }}{{ $args = append $args "--allow-failures" }}{{ end -}}
{{- $derived := pick (include "headrace.settings" . | fromJson) "threads" "dataRoots" "device" "stateDir" "hostMemoryLimit" -}}
name: headrace
image: {{ include "headrace.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
args: {{ concat $args ($job.extraArgs | default list) | toJson }}
env:
  {{- /* Kubernetes adds JOB_COMPLETION_INDEX. */}}
  - { name: JOB_COMPLETIONS, value: {{ $job.workers | default 1 | toJson | quote }} }
  {{- $own := include "headrace.settingsEnv" (mergeOverwrite (deepCopy (.Values.settings | default dict)) $derived) }}
  {{- include "headrace.withExtraEnv" (dict "root" . "own" (print $own (include "headrace.otherEnv" .))) | trim | nindent 2 }}
{{- with .Values.extraEnvFrom }}
envFrom: {{- toYaml . | nindent 2 }}
{{- end }}
resources: {{- include "headrace.resources" . | nindent 2 }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - { name: state, mountPath: /var/lib/headrace }
  - { name: scratch, mountPath: /tmp }
  - { name: shared-memory, mountPath: /dev/shm }
  {{- if $hasSpec }}
  - { name: spec, mountPath: /etc/headrace/job, readOnly: true }
  {{- end }}
  {{- include "headrace.givenMounts" . | trim | nindent 2 }}
{{- end -}}

{{/* The part of the Job that Kubernetes does not let change. */}}
{{- define "headrace.jobFixedPart" -}}
{{- $job := .Values.job -}}
{{- $container := include "headrace.jobContainer" . | fromYaml -}}
{{- $volumes := include "headrace.givenVolumes" . | fromYamlArray | default list -}}
{{- with $job.outputVolume -}}
{{- $volumes = append $volumes (merge (dict "name" "output") .) -}}
{{- $_ := set $container "volumeMounts" (append $container.volumeMounts (dict "name" "output" "mountPath" "/output")) -}}
{{- /* A pod that has one claim as two volumes never starts, so data on the output's claim is mounted from that. */ -}}
{{- $claim := (.persistentVolumeClaim).claimName -}}
{{- range $volume := $volumes -}}
{{- if and $claim (ne $volume.name "output") (eq (($volume.persistentVolumeClaim).claimName | default "") $claim) -}}
{{- $volumes = without $volumes $volume -}}
{{- range $container.volumeMounts }}{{ if eq .name $volume.name }}{{ $_ := set . "name" "output" }}{{ end }}{{ end -}}
{{- end -}}
{{- end -}}
{{- end -}}
completionMode: Indexed
completions: {{ $job.workers | default 1 | toJson }}
backoffLimitPerIndex: {{ ternary 6 $job.retries (kindIs "invalid" $job.retries) | toJson }}
podFailurePolicy:
  rules:
    {{- /* Preemption or a drain uses up no retry. */}}
    - { action: Ignore, onPodConditions: [{ type: DisruptionTarget, status: "True" }] }
    {{- /* Wrong arguments, or the output of another job. */}}
    - { action: FailJob, onExitCodes: { containerName: headrace, operator: In, values: [2] } }
    {{- /* Bad samples, which would be bad again. */}}
    - { action: FailIndex, onExitCodes: { containerName: headrace, operator: In, values: [3] } }
template:
  metadata:
    {{- /* Without the chart's version, which would make another Job of the same work. */}}
    labels: {{- merge (include "headrace.jobSelector" . | fromYaml) (.Values.podLabels | default dict) (.Values.commonLabels | default dict) | toYaml | nindent 6 }}
    annotations: {{- merge (dict "headrace/attempt" ($job.attempt | default 1 | toJson)) (.Values.podAnnotations | default dict) (.Values.commonAnnotations | default dict) | toYaml | nindent 6 }}
  spec:
    restartPolicy: Never
    {{- /* For a cloud's workload identity, which brings its own token. The Job does not call the API server. */}}
    serviceAccountName: {{ include "headrace.accountName" . | quote }}
    automountServiceAccountToken: false
    enableServiceLinks: false
    securityContext: {{ include "headrace.podSecurityContext" . }}
    {{- include "headrace.placement" . | trim | nindent 4 }}
    {{- with $job.initContainers }}
    initContainers: {{- tpl (toYaml .) $ | nindent 6 }}
    {{- end }}
    containers: [{{ toJson $container }}]
    volumes:
      - { name: state, emptyDir: {} }
      - {{ merge (dict "name" "scratch") ($job.scratchVolume | default (dict "emptyDir" dict)) | toJson }}
      {{- /* A container's own has 64 MiB. The host budget bounds what the slots take of this one. */}}
      - { name: shared-memory, emptyDir: { medium: Memory } }
      {{- with include "headrace.jobSpecText" . }}
      - { name: spec, configMap: { name: {{ include "headrace.jobName" (dict "root" $ "content" .) | quote }} } }
      {{- end }}
      {{- range $volumes }}
      - {{ toJson . }}
      {{- end }}
{{- end -}}
