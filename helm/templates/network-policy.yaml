{{- with .Values.networkPolicy }}
{{- if and .restrictEgress (not .enabled) }}{{ fail "networkPolicy.restrictEgress does nothing without networkPolicy.enabled. Set both, or neither" }}{{ end }}
{{- if and (include "headrace.hasServers" $) .enabled }}
{{- $ports := "[{ port: 8000 }, { port: 8001 }]" }}
{{- $dns := "[{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]" }}
{{- $servers := dict "matchLabels" (include "headrace.selector" $ | fromYaml) }}
{{- $test := dict "matchLabels" (include "headrace.testSelector" $ | fromYaml) }}
{{- $callers := .from | default list }}
{{- $hasTest := include "headrace.isOn" (list ($.Values.tests).enabled) }}
{{- if $hasTest }}{{ $callers = append $callers (dict "podSelector" $test) }}{{ end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "headrace.metadata" (dict "root" $) }}
spec:
  podSelector: {{ toJson $servers }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- /* A rule with no peers would let everybody in. */}}
    {{- with $callers }}
    - { from: {{ toJson . }}, ports: {{ $ports }} }
    {{- end }}
    {{- with .extraIngress }}{{ toYaml . | nindent 4 }}{{ end }}
  egress:
    {{- if .restrictEgress }}
    {{- if not .apiServerCidrs }}{{ fail "networkPolicy.apiServerCidrs must give the API server's addresses, since the specs are stored there" }}{{ end }}
    - ports: {{ $dns }}
    - ports: [{ port: 443 }, { port: 6443 }]
      to:
        {{- range .apiServerCidrs }}
        - ipBlock: { cidr: {{ quote . }} }
        {{- end }}
    {{- with .extraEgress }}{{ toYaml . | nindent 4 }}{{ end }}
    {{- else }}
    {{- /* Said outright, for namespaces that deny by default. */}}
    - {}
    {{- end }}
{{- if $hasTest }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "headrace.metadata" (dict "root" $ "suffix" "-test") }}
spec:
  podSelector: {{ toJson $test }}
  policyTypes: [Egress]
  egress:
    - ports: {{ $dns }}
    - { to: [{ podSelector: {{ toJson $servers }} }], ports: {{ $ports }} }
{{- end }}
{{- end }}
{{- end }}
