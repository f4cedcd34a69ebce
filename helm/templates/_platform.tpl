{{/* What the pods of the servers, the Job and the test have in common, with the `global` values applied. */}}

{{- define "headrace.image" -}}
{{- $image := .Values.image -}}
{{- $repository := $image.repository -}}
{{- if regexMatch "[:@][^/]*$" $repository }}{{ fail "image.repository must end with the image's name. Give the rest as image.tag or image.digest" }}{{ end -}}
{{- with (.Values.global).imageRegistry | default $image.registry -}}
{{- /* It replaces a registry that the repository names. */ -}}
{{- $repository = printf "%s/%s" (trimSuffix "/" .) (regexReplaceAll "^(localhost|[^/]*[.:][^/]*)/" $repository "") -}}
{{- end -}}
{{- if $image.digest -}}
{{ $repository }}@{{ $image.digest }}
{{- else -}}
{{ $repository }}:{{ $image.tag | default (print .Chart.AppVersion (ternary "-gpu" "-cpu" .Values.gpu.enabled)) }}
{{- end -}}
{{- end -}}

{{- define "headrace.pullSecrets" -}}
{{- $secrets := list -}}
{{- range concat ((.Values.global).imagePullSecrets | default list) (.Values.image.pullSecrets | default list) -}}
{{- $secrets = append $secrets (ternary (dict "name" .) . (kindIs "string" .)) -}}
{{- end -}}
{{- uniq $secrets | toJson -}}
{{- end -}}

{{/* OpenShift refuses a pod that chooses its own user and groups. */}}
{{- define "headrace.podSecurityContext" -}}
{{- $context := .Values.podSecurityContext | default dict -}}
{{- $adapt := (((.Values.global).compatibility).openshift).adaptSecurityContext | toString -}}
{{- if or (eq $adapt "force") (and (eq $adapt "auto") (.Capabilities.APIVersions.Has "security.openshift.io/v1")) -}}
{{- $context = omit $context "runAsUser" "runAsGroup" "fsGroup" -}}
{{- end -}}
{{- toJson $context -}}
{{- end -}}

{{- define "headrace.resources" -}}
{{- $resources := deepCopy .Values.resources -}}
{{- if and .Values.gpu.enabled .Values.gpu.exclusive -}}
{{- $_ := set $resources.limits .Values.gpu.resourceName .Values.gpu.count -}}
{{- end -}}
{{- toYaml $resources -}}
{{- end -}}

{{/* Which nodes a pod may run on, and how they pull its image. */}}
{{- define "headrace.placement" -}}
{{- range $key := list "runtimeClassName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
{{- with include "headrace.pullSecrets" . | fromJsonArray }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- end -}}
