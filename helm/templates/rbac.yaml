{{- if and (include "headrace.hasServers" .) (include "headrace.isOn" (list (.Values.rbac).create)) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "headrace.metadata" (dict "root" .) }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "headrace.metadata" (dict "root" .) }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "headrace.fullname" . | quote }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "headrace.accountName" . | quote }}, namespace: {{ quote .Release.Namespace }} }
{{- end }}
