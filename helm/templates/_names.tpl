{{- define "headrace.name" -}}
{{- .Values.nameOverride | default .Chart.Name | lower | replace "_" "-" | trunc 58 | trimAll "-" -}}
{{- end -}}

{{/* Also the store's group, so it must be a DNS label. */}}
{{- define "headrace.fullname" -}}
{{- $chart := include "headrace.name" . -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name $chart) (contains $chart .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 63 | trimAll "-" -}}
{{- end -}}

{{- define "headrace.secretName" -}}
{{- .Values.auth.existingSecret | default (include "headrace.fullname" .) -}}
{{- end -}}

{{/*
Takes, in a list, a switch that is on by default. `helm upgrade --reuse-values` leaves out the values that the
installed chart lacked, which is also why templates write (.Values.group).key.
*/}}
{{- define "headrace.isOn" -}}
{{- if ne (toJson .) "[false]" }}true{{ end -}}
{{- end -}}

{{- define "headrace.hasServers" -}}
{{- include "headrace.isOn" (list (.Values.servers).enabled) -}}
{{- end -}}

{{- define "headrace.accountName" -}}
{{- if include "headrace.isOn" (list .Values.serviceAccount.create) -}}
{{- .Values.serviceAccount.name | default (include "headrace.fullname" .) -}}
{{- else -}}
{{- required "serviceAccount.name must name the existing account" .Values.serviceAccount.name -}}
{{- end -}}
{{- end -}}

{{- define "headrace.grpcPort" -}}
{{- .Values.service.grpcPort | default 8001 -}}
{{- end -}}

{{- define "headrace.url" -}}
http{{ if .Values.tls.existingSecret }}s{{ end }}://{{ include "headrace.fullname" . }}.{{ .Release.Namespace }}.svc:{{ .Values.service.port }}
{{- end -}}

{{/* Under another name, so that the Service sends the test's pod no calls. */}}
{{- define "headrace.testSelector" -}}
app.kubernetes.io/name: {{ include "headrace.name" . }}-test
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "headrace.selector" -}}
app.kubernetes.io/name: {{ include "headrace.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "headrace.labels" -}}
{{ include "headrace.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* Takes `root`, and optionally a `suffix` of the name, `labels` and `annotations`. */}}
{{- define "headrace.metadata" -}}
metadata:
  name: {{ print (include "headrace.fullname" .root) (.suffix | default "") | quote }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- merge (include "headrace.labels" .root | fromYaml) (.labels | default dict) (.root.Values.commonLabels | default dict) | toYaml | nindent 4 }}
  {{- with merge dict (.annotations | default dict) (.root.Values.commonAnnotations | default dict) }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end -}}

{{/* The PromQL matchers of this release's series. */}}
{{- define "headrace.series" -}}
namespace="{{ .Release.Namespace }}", job="{{ include "headrace.fullname" . }}"
{{- end -}}
