{{- if include "headrace.isOn" (list .Values.serviceAccount.create) -}}
{{- $object := include "headrace.metadata" (dict "root" . "annotations" .Values.serviceAccount.annotations) | fromYaml -}}
{{- $_ := set $object.metadata "name" (include "headrace.accountName" .) -}}
apiVersion: v1
kind: ServiceAccount
{{ toYaml $object }}
{{- end }}
