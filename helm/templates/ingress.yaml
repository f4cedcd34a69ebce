{{- /* Takes `root`, a `suffix` of the name, the `host`, the Service's `port`, and the `protocol` that it speaks. */ -}}
{{- define "headrace.ingress" -}}
{{- $root := .root }}
{{- $ingress := $root.Values.ingress }}
{{- /* By default nginx cuts a silent WebSocket after 60 s, refuses bodies over 1 MiB, and spools batches to disk. */}}
{{- $nginx := dict
  "proxy-read-timeout" $ingress.idleSeconds
  "proxy-send-timeout" $ingress.idleSeconds
  "proxy-body-size" (include "headrace.maxFrameBytes" $root)
  "proxy-buffering" "off"
  "proxy-request-buffering" "off"
  "backend-protocol" (print .protocol (ternary "" "S" (empty $root.Values.tls.existingSecret)))
}}
{{- /* By address, since few clients of an API keep cookies. */}}
{{- if $root.Values.sessionAffinity }}{{ $_ := set $nginx "upstream-hash-by" "$remote_addr" }}{{ end }}
{{- $annotations := dict }}
{{- range $key, $value := $nginx }}
{{- $_ := set $annotations (print "nginx.ingress.kubernetes.io/" $key) (include "headrace.text" $value) }}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "headrace.metadata" (dict "root" $root "suffix" .suffix "annotations" (mergeOverwrite $annotations $ingress.annotations)) }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if $ingress.tlsSecret }}
  tls:
    {{- /* Both hosts, since cert-manager makes the one certificate from either Ingress. */}}
    - { hosts: {{ list $ingress.host $ingress.grpcHost | compact | toJson }}, secretName: {{ quote $ingress.tlsSecret }} }
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "headrace.fullname" $root | quote }}, port: { number: {{ .port }} } }
{{- end -}}

{{- with .Values.ingress }}
{{- if and .enabled (include "headrace.hasServers" $) }}
{{- $host := required "ingress.host must name the host that clients use" .host }}
{{- include "headrace.ingress" (dict "root" $ "host" $host "port" $.Values.service.port "protocol" "HTTP") }}
{{- with .grpcHost }}
{{- if eq . $host }}{{ fail "ingress.grpcHost must differ from ingress.host" }}{{ end }}
---
{{ include "headrace.ingress" (dict "root" $ "suffix" "-grpc" "host" . "port" (include "headrace.grpcPort" $) "protocol" "GRPC") }}
{{- end }}
{{- end }}
{{- end }}
