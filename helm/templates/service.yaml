{{- if include "headrace.hasServers" . -}}
apiVersion: v1
kind: Service
{{ include "headrace.metadata" (dict "root" . "annotations" .Values.service.annotations) }}
spec:
  type: {{ .Values.service.type }}
  sessionAffinity: {{ ternary "ClientIP" "None" .Values.sessionAffinity }}
  {{- /* A client must reach the server whose memory it can map. */}}
  internalTrafficPolicy: {{ ternary "Local" "Cluster" .Values.perNode.enabled }}
  {{- with .Values.service.ipFamilyPolicy }}
  ipFamilyPolicy: {{ . }}
  {{- end }}
  {{- with .Values.service.ipFamilies }}
  ipFamilies: {{ toJson . }}
  {{- end }}
  selector: {{- include "headrace.selector" . | nindent 4 }}
  ports:
    - { name: {{ if .Values.tls.existingSecret }}https{{ else }}http{{ end }}, port: {{ .Values.service.port }}, targetPort: http }
    - port: {{ include "headrace.grpcPort" . }}
      targetPort: grpc
      {{- if .Values.tls.existingSecret }}
      name: tls-grpc
      {{- else }}
      name: grpc
      appProtocol: kubernetes.io/h2c
      {{- end }}
{{- end }}
