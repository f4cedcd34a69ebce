{{/* The server's settings by their keys: the chart's defaults, then the user's, then what the chart derives. */}}
{{- define "headrace.settings" -}}
{{- $name := include "headrace.fullname" . -}}
{{- $hasIPv6 := or (has "IPv6" (.Values.service.ipFamilies | default list)) (hasSuffix "DualStack" (toString .Values.service.ipFamilyPolicy)) -}}
{{- $all := dict "host" (ternary "::" "0.0.0.0" $hasIPv6) "threads" (include "headrace.threads" .) "sharedMemory" .Values.perNode.enabled -}}
{{- range $key, $value := .Values.settings }}{{ $_ := set $all $key $value }}{{ end -}}

{{- $roots := list -}}
{{- range .Values.data }}{{ $roots = append $roots .mountPath }}{{ end -}}
{{- $_ := set $all "dataRoots" (concat $roots (.Values.settings.dataRoots | default list) | default list) -}}

{{- if not .Values.auth.enabled -}}
{{- $service := printf "%s.%s" $name .Release.Namespace -}}
{{- $hosts := list $service (print $service ".svc") (print $service ".svc.cluster.local") -}}
{{- with .Values.ingress }}{{ if .enabled }}{{ $hosts = concat $hosts (compact (list .host .grpcHost)) }}{{ end }}{{ end -}}
{{- with .Values.gateway }}{{ if .enabled }}{{ $hosts = concat $hosts (.hostnames | default list) (.grpcHostnames | default list) }}{{ end }}{{ end -}}
{{- $_ := set $all "allowedHosts" (concat $hosts (.Values.settings.allowedHosts | default list)) -}}
{{- $_ := set $all "allowUnauthenticated" true -}}
{{- end -}}

{{- if .Values.tls.existingSecret -}}
{{- $_ := merge $all (dict "tlsCert" "/etc/headrace/tls/tls.crt" "tlsKey" "/etc/headrace/tls/tls.key") -}}
{{- end -}}

{{- mergeOverwrite $all (dict
  "port" 8000
  "grpcPort" 8001
  "device" (ternary "gpu" "cpu" .Values.gpu.enabled)
  "stateDir" "/var/lib/headrace"
  "store" "kubernetes"
  "storeNamespace" .Release.Namespace
  "storeGroup" $name
  "hostMemoryLimit" (include "headrace.hostBudget" .)
  "shutdownDelaySeconds" .Values.shutdown.delaySeconds
  "shutdownGraceSeconds" .Values.shutdown.graceSeconds
) | toJson -}}
{{- end -}}

{{/* An upgrade with --reuse-values has only the keys that the user gave. */}}
{{- define "headrace.tracingEnv" -}}
{{- $tracing := .Values.tracing }}
- { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote $tracing.endpoint }} }
- { name: OTEL_EXPORTER_OTLP_PROTOCOL, value: {{ $tracing.protocol | default "http/protobuf" | quote }} }
- { name: OTEL_TRACES_SAMPLER, value: parentbased_traceidratio }
- { name: OTEL_TRACES_SAMPLER_ARG, value: {{ dig "sampleRatio" 0.01 $tracing | quote }} }
- { name: OTEL_SERVICE_NAME, value: {{ include "headrace.fullname" . | quote }} }
- { name: OTEL_RESOURCE_ATTRIBUTES, value: {{ print "k8s.namespace.name=" .Release.Namespace | quote }} }
{{- with $tracing.headersSecret }}
- { name: OTEL_EXPORTER_OTLP_HEADERS, valueFrom: { secretKeyRef: { name: {{ quote . }}, key: headers } } }
{{- end }}
{{- end -}}

{{/* Takes settings by their keys. */}}
{{- define "headrace.settingsEnv" -}}
{{- range $key, $value := . }}
{{- with include "headrace.text" $value }}
- { name: HEADRACE_{{ snakecase $key | upper }}, value: {{ quote . }} }
{{- end }}
{{- end }}
{{- end -}}

{{- define "headrace.otherEnv" -}}
{{- if and .Values.gpu.enabled (not .Values.gpu.exclusive) }}
- { name: NVIDIA_VISIBLE_DEVICES, value: all }
{{- end }}
{{- if (.Values.tracing).endpoint }}{{ include "headrace.tracingEnv" . }}{{ end }}
{{- end -}}

{{/*
Takes `root`, and the chart's `own` variables as YAML. One in extraEnv takes the place of the chart's, since a
server-side apply refuses a name that comes twice.
*/}}
{{- define "headrace.withExtraEnv" -}}
{{- $given := list -}}
{{- range .root.Values.extraEnv }}{{ $given = append $given .name }}{{ end -}}
{{- range fromYamlArray .own }}
{{- if not (has .name $given) }}
- {{ toJson . }}
{{- end }}
{{- end }}
{{- with .root.Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{- define "headrace.env" -}}
{{- $own := include "headrace.settingsEnv" (include "headrace.settings" . | fromJson) -}}
{{- if .Values.auth.enabled }}{{ $own = print $own (include "headrace.tokenEnv" .) }}{{ end -}}
{{- include "headrace.withExtraEnv" (dict "root" . "own" (print $own (include "headrace.otherEnv" .))) -}}
{{- end -}}
