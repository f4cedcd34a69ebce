{{/* Takes the `name` of one of `pipelines` and what is `given` for it, and gives its JSON. */}}
{{- define "headrace.specText" -}}
{{- $name := .name }}
{{- $given := .given }}
{{- $isText := kindIs "string" $given }}
{{- $spec := $given }}
{{- $json := "" }}
{{- if $isText }}
{{- /* The text goes on as it is, since Helm would sort its keys and round its numbers. */}}
{{- $json = $given | trimPrefix "\ufeff" | trim }}
{{- $spec = fromJson $json }}
{{- end }}
{{- if not (and $spec.nodes $spec.outputs) }}
{{- fail (printf "pipelines.%s must be a spec with nodes and outputs. %s" $name ($spec.Error | default "")) }}
{{- end }}
{{- if not $isText }}
{{- range $spec.nodes }}
{{- $features := (.args | default dict).features }}
{{- if and (kindIs "map" $features) (gt (len $features) 1) }}
{{- fail (printf "pipelines.%s has the features of node %v as a map, whose order Helm does not keep. Give a list, such as [{ name: label, dtype: int64 }]." $name .id) }}
{{- end }}
{{- end }}
{{- $json = set (deepCopy $spec) "name" $name | toJson }}
{{- else if ne (toJson $spec.name) (toJson $name) }}
{{- /* Of two equal keys, the server takes the later. */}}
{{- $json = printf "%s,\"name\":%s}" (trimSuffix "}" $json) (toJson $name) }}
{{- end }}
{{- $json -}}
{{- end -}}
