{{/* A value as a variable's text. toString would write a large number with an exponent. */}}
{{- define "headrace.text" -}}
{{- if kindIs "string" . }}{{ . }}{{ else if kindIs "slice" . }}{{ join "," . }}{{ else }}{{ toJson . }}{{ end -}}
{{- end -}}

{{/* The bytes in a size such as 512Mi or 1.5G. */}}
{{- define "headrace.bytes" -}}
{{- $text := include "headrace.text" . | lower -}}
{{- $units := dict "" 1 "k" 1e3 "m" 1e6 "g" 1e9 "t" 1e12 "ki" 0x400 "mi" 0x100000 "gi" 0x40000000 "ti" 0x10000000000 -}}
{{- mulf (regexFind "^[0-9.]+" $text) (get $units (regexFind "[kmgt]i?" $text)) | int64 -}}
{{- end -}}

{{- define "headrace.maxFrameBytes" -}}
{{- include "headrace.bytes" (.Values.settings.maxFrameBytes | default "256Mi") -}}
{{- end -}}

{{/*
The budget of the host pools: nine tenths of what the limit leaves after Node, two frames on their way, and CUDA.
Slots in /dev/shm count against the pod, and are within this budget.
*/}}
{{- define "headrace.hostBudget" -}}
{{- $mi := 0x100000 -}}
{{- $limit := include "headrace.bytes" .Values.resources.limits.memory | int64 -}}
{{- $cuda := mul (include "headrace.bytes" .Values.gpu.hostOverhead) (ternary .Values.gpu.count 0 .Values.gpu.enabled) -}}
{{- $outside := add (mul 300 $mi) (mul 2 (include "headrace.maxFrameBytes" .)) $cuda -}}
{{- $budget := div (mul 9 (sub $limit $outside)) 10 -}}
{{- with .Values.settings.hostMemoryLimit }}{{ $budget = include "headrace.bytes" . | int64 }}{{ end -}}
{{- if or (lt $budget (mul 128 $mi)) (gt (add $budget $outside) $limit) -}}
{{- fail (printf "resources.limits.memory is %dMi, and must hold %dMi outside the pools and a budget of at least 128Mi. Raise it, or change settings.maxFrameBytes or settings.hostMemoryLimit" (div $limit $mi) (div $outside $mi)) -}}
{{- end -}}
{{- div $budget $mi }}Mi
{{- end -}}

{{/* Without a CPU limit the server would start a thread for every core of the node. */}}
{{- define "headrace.threads" -}}
{{- with .Values.resources.limits.cpu | default (.Values.resources.requests | default dict).cpu -}}
{{- $cpu := include "headrace.text" . -}}
{{- divf (trimSuffix "m" $cpu) (ternary 1000 1 (hasSuffix "m" $cpu)) | ceil | int -}}
{{- end -}}
{{- end -}}
