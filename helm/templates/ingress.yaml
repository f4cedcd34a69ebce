{{- with .Values.ingress }}
{{- if .enabled }}
{{- $host := required "ingress.host must name the host that clients use" .host }}
{{- /* By default nginx cuts a silent WebSocket after 60 s, refuses bodies over 1 MiB, and spools batches to disk. */}}
{{- $nginx := dict
  "proxy-read-timeout" .idleSeconds
  "proxy-send-timeout" .idleSeconds
  "proxy-body-size" (include "headrace.maxFrameBytes" $)
  "proxy-buffering" "off"
  "proxy-request-buffering" "off"
}}
{{- if $.Values.tls.existingSecret }}{{ $_ := set $nginx "backend-protocol" "HTTPS" }}{{ end }}
{{- /* By address, since few clients of an API keep cookies. */}}
{{- if $.Values.sessionAffinity }}{{ $_ := set $nginx "upstream-hash-by" "$remote_addr" }}{{ end }}
{{- $annotations := dict }}
{{- range $key, $value := $nginx }}
{{- $_ := set $annotations (print "nginx.ingress.kubernetes.io/" $key) (include "headrace.text" $value) }}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "headrace.metadata" (dict "root" $ "annotations" (mergeOverwrite $annotations .annotations)) }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecret }}
  tls:
    - { hosts: [{{ quote $host }}], secretName: {{ quote . }} }
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "headrace.fullname" $ | quote }}, port: { number: {{ $.Values.service.port }} } }
{{- end }}
{{- end }}
