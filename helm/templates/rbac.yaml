{{- $name := include "headrace.fullname" . | quote -}}
apiVersion: v1
kind: ServiceAccount
{{ include "headrace.metadata" (dict "root" . "annotations" .Values.serviceAccount.annotations) }}
---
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
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }} }
