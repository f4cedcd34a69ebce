{{- $labels := dict "headrace/group" (include "headrace.fullname" .) -}}
{{- range $name, $spec := .Values.pipelines }}
{{- if kindIs "string" $spec }}{{ $spec = fromJson $spec }}{{ end }}
{{- if not (and $spec.nodes $spec.outputs) }}
{{- fail (printf "pipelines.%s must be a spec with nodes and outputs. %s" $name ($spec.Error | default "")) }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
{{ include "headrace.metadata" (dict "root" $ "suffix" (print "." $name) "labels" $labels) }}
data:
  pipeline.json: {{ dict "format" 1 "spec" (set (deepCopy $spec) "name" $name) | toJson | toJson }}
{{- end }}
