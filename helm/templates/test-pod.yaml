{{- if and (include "headrace.hasServers" .) (include "headrace.isOn" (list (.Values.tests).enabled)) -}}
{{- /* The pod stays after the test, for `helm test --logs`. */ -}}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" -}}
{{- $object := include "headrace.metadata" (dict "root" . "suffix" "-test" "labels" .Values.podLabels "annotations" $hook) | fromYaml -}}
{{- $_ := mergeOverwrite $object.metadata.labels (include "headrace.testSelector" . | fromYaml) -}}
apiVersion: v1
kind: Pod
{{ toYaml $object }}
spec:
  restartPolicy: Never
  serviceAccountName: {{ include "headrace.accountName" . | quote }}
  automountServiceAccountToken: false
  enableServiceLinks: false
  securityContext: {{ include "headrace.podSecurityContext" . }}
  imagePullSecrets: {{ include "headrace.pullSecrets" . }}
  {{- /* On the servers' nodes, since with perNode the Service answers nowhere else. */}}
  nodeSelector: {{ .Values.nodeSelector | default dict | toJson }}
  tolerations: {{ .Values.tolerations | default list | toJson }}
  affinity: {{ pick (.Values.affinity | default dict) "nodeAffinity" | toJson }}
  containers:
    - name: test
      image: {{ include "headrace.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      command: [node, --input-type=module, --eval, {{ .Files.Get "files/test.mjs" | toJson }}]
      env:
        - { name: HEADRACE_URL, value: {{ include "headrace.url" . | quote }} }
        - { name: PIPELINES, value: {{ keys (.Values.pipelines | default dict) | sortAlpha | join "," | quote }} }
        {{- if .Values.auth.enabled }}
        - name: TOKENS
          valueFrom: { secretKeyRef: { name: {{ include "headrace.secretName" . | quote }}, key: api-tokens } }
        {{- end }}
        {{- if .Values.tls.existingSecret }}
        - { name: NODE_EXTRA_CA_CERTS, value: /etc/headrace/tls/ca.crt }
        {{- end }}
      resources:
        limits: { cpu: 500m, memory: 256Mi }
      securityContext: {{ toJson .Values.securityContext }}
      terminationMessagePolicy: FallbackToLogsOnError
  {{- with .Values.tls.existingSecret }}
      volumeMounts:
        - { name: ca, mountPath: /etc/headrace/tls, readOnly: true }
  volumes:
    - { name: ca, secret: { secretName: {{ quote . }}, optional: true, items: [{ key: ca.crt, path: ca.crt }] } }
  {{- end }}
{{- end }}
