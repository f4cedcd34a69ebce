{{- with .Values.persistence }}
{{- if and .existingClaim (not .enabled) }}{{ fail "persistence.existingClaim does nothing without persistence.enabled. Set both, or neither" }}{{ end }}
{{- if and (include "headrace.hasServers" $) .enabled (not .existingClaim) }}
{{- /* Pipelines that were stored through the API outlast the release, and may name the lists that are here. */}}
{{- $annotations := merge dict (.annotations | default dict) (dict "helm.sh/resource-policy" "keep") -}}
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "headrace.metadata" (dict "root" $ "annotations" $annotations) }}
spec:
  accessModes: [{{ .accessMode | default "ReadWriteMany" }}]
  {{- with coalesce .storageClass ($.Values.global).defaultStorageClass ($.Values.global).storageClass }}
  storageClassName: {{ ternary "" . (eq . "-") | quote }}
  {{- end }}
  resources:
    requests: { storage: {{ required "persistence.size must be given" .size | include "headrace.text" | quote }} }
{{- end }}
{{- end }}
