{{- if include "headrace.hasServers" . -}}
{{- $labels := dict "headrace/group" (include "headrace.fullname" .) -}}
{{- range $name, $given := .Values.pipelines }}
{{- $json := include "headrace.specText" (dict "name" $name "given" $given) }}
---
apiVersion: v1
kind: ConfigMap
{{ include "headrace.metadata" (dict "root" $ "suffix" (print "." $name) "labels" $labels) }}
data:
  pipeline.json: {{ printf "{\"format\":1,\"spec\":%s}" $json | toJson }}
{{- end }}
{{- end }}
