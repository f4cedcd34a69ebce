{{/* Also the store's group, so it must be a DNS label. */}}
{{- define "headrace.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-headrace" .Release.Name) (contains "headrace" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 63 | trimAll "-" -}}
{{- end -}}

{{- define "headrace.secretName" -}}
{{- .Values.auth.existingSecret | default (include "headrace.fullname" .) -}}
{{- end -}}

{{- define "headrace.selector" -}}
app.kubernetes.io/name: headrace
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
  labels: {{- merge (include "headrace.labels" .root | fromYaml) (.labels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end -}}

{{/* The PromQL matchers of this release's series. */}}
{{- define "headrace.series" -}}
namespace="{{ .Release.Namespace }}", job="{{ include "headrace.fullname" . }}"
{{- end -}}
