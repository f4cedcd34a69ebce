{{- if and (include "headrace.hasServers" .) .Values.monitoring.dashboard.enabled -}}
{{- $source := dict "type" "prometheus" "uid" "${datasource}" -}}
{{- $series := print (include "headrace.series" .) `, pod=~"$pod"` -}}
{{- $panels := list -}}
{{- range $index, $panel := .Files.Get "files/panels.yaml" | fromYamlArray -}}
{{- $targets := list -}}
{{- range $legend, $query := $panel.queries -}}
{{- $id := substr (len $targets) (add1 (len $targets) | int) "ABCDEFGH" -}}
{{- $targets = append $targets (dict "refId" $id "legendFormat" $legend "expr" (replace "RELEASE" $series $query)) -}}
{{- end -}}
{{- $panels = append $panels (dict
  "id" (add1 $index)
  "type" "timeseries"
  "title" $panel.title
  "datasource" $source
  "targets" $targets
  "fieldConfig" (dict "defaults" (dict "unit" $panel.unit) "overrides" list)
  "gridPos" (dict "x" (mul 8 (mod $index 3)) "y" (mul 8 (div $index 3)) "w" 8 "h" 8)
) -}}
{{- end -}}
{{- $pods := printf "label_values(headrace_pipelines{%s}, pod)" (include "headrace.series" .) -}}
{{- $variables := list
  (dict "name" "datasource" "type" "datasource" "query" "prometheus")
  (dict "name" "pod" "type" "query" "datasource" $source "query" $pods "refresh" 2 "multi" true "includeAll" true "allValue" ".*")
-}}
{{- $name := printf "%s/%s" .Release.Namespace (include "headrace.fullname" .) -}}
{{- $uid := print "headrace-" (sha256sum $name | trunc 12) -}}
apiVersion: v1
kind: ConfigMap
{{ include "headrace.metadata" (dict "root" . "suffix" "-dashboard" "labels" .Values.monitoring.dashboard.labels) }}
data:
  {{- /* Grafana's sidecar puts the files of all releases in one folder. */}}
  {{ $uid }}.json: |
    {{- dict
      "uid" $uid
      "title" (print "Headrace " $name)
      "schemaVersion" 39
      "refresh" "30s"
      "time" (dict "from" "now-3h" "to" "now")
      "templating" (dict "list" $variables)
      "panels" $panels
    | toPrettyJson | nindent 4 }}
{{- end }}
