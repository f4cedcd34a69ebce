{{- with .Values.gateway }}
{{- if and (include "headrace.hasServers" $) .enabled }}
{{- if not (and .parentRefs .hostnames) }}{{ fail "gateway.parentRefs must name a Gateway, and gateway.hostnames the hosts that clients use" }}{{ end }}
{{- $service := include "headrace.fullname" $ | quote -}}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
{{ include "headrace.metadata" (dict "root" $ "annotations" .annotations) }}
spec:
  parentRefs: {{ toJson .parentRefs }}
  hostnames: {{ toJson .hostnames }}
  rules:
    - backendRefs: [{ name: {{ $service }}, port: {{ $.Values.service.port }} }]
      {{- with .requestTimeout }}
      timeouts: { request: {{ quote . }} }
      {{- end }}
{{- if .grpcHostnames }}
{{- range .grpcHostnames }}
{{- if has . $.Values.gateway.hostnames }}{{ fail (printf "gateway.grpcHostnames has %s, as gateway.hostnames does. A gateway may take only one of the two routes, so give gRPC another name" .) }}{{ end }}
{{- end }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
{{ include "headrace.metadata" (dict "root" $ "annotations" .annotations) }}
spec:
  parentRefs: {{ toJson .parentRefs }}
  hostnames: {{ toJson .grpcHostnames }}
  rules:
    - backendRefs: [{ name: {{ $service }}, port: {{ include "headrace.grpcPort" $ }} }]
{{- end }}
{{- end }}
{{- end }}
