{{/* True if the state's claim can be on only one node at a time. */}}
{{- define "headrace.isClaimExclusive" -}}
{{- with .Values.persistence }}{{ if and .enabled (hasPrefix "ReadWriteOnce" (toString .accessMode)) }}true{{ end }}{{ end -}}
{{- end -}}

{{/* Replicas may share it: their specs are in ConfigMaps, so none of them locks the folder. */}}
{{- define "headrace.stateVolume" -}}
{{- if (.Values.persistence).enabled -}}
{{- if .Values.stateVolume }}{{ fail "persistence and stateVolume both give the state folder. Keep one of them" }}{{ end -}}
{{- $isAlone := not (or .Values.perNode.enabled .Values.autoscaling.enabled (gt (int .Values.replicaCount) 1)) -}}
{{- if and (include "headrace.isClaimExclusive" .) (not $isAlone) -}}
{{- fail "persistence.accessMode must be ReadWriteMany for more than one pod. Change it, or set replicaCount to 1" -}}
{{- end -}}
{{- dict "persistentVolumeClaim" (dict "claimName" (.Values.persistence.existingClaim | default (include "headrace.fullname" .))) | toJson -}}
{{- else -}}
{{- .Values.stateVolume | default (dict "emptyDir" dict) | toJson -}}
{{- end -}}
{{- end -}}

{{- define "headrace.volumes" -}}
- {{ merge (dict "name" "state") (include "headrace.stateVolume" . | fromJson) | toJson }}
{{- if .Values.auth.enabled }}
- name: tokens
  secret:
    secretName: {{ include "headrace.secretName" . | quote }}
    items:
      {{- range include "headrace.mountedKeys" . | fromJsonArray }}
      - { key: {{ . }}, path: {{ . }} }
      {{- end }}
{{- end }}
{{- with .Values.tls.existingSecret }}
- { name: tls, secret: { secretName: {{ quote . }} } }
{{- end }}
{{- include "headrace.givenVolumes" . }}
{{- end -}}

{{- define "headrace.volumeMounts" -}}
- { name: state, mountPath: /var/lib/headrace }
{{- /* With no subPath, so that new tokens and a renewed certificate reach the server. */}}
{{- if .Values.auth.enabled }}
- { name: tokens, mountPath: /etc/headrace/tokens, readOnly: true }
{{- end }}
{{- if .Values.tls.existingSecret }}
- { name: tls, mountPath: /etc/headrace/tls, readOnly: true }
{{- end }}
{{- include "headrace.givenMounts" . }}
{{- end -}}

{{/* Those that the values name, which the Job has too. */}}
{{- define "headrace.givenVolumes" -}}
{{- range .Values.data }}
{{- $volume := deepCopy .volume }}
{{- /* The kubelet gives every file of a writable source to fsGroup, even if the mount is read-only. */}}
{{- range pick $volume "persistentVolumeClaim" "csi" "iscsi" "fc" "rbd" "awsElasticBlockStore" "azureDisk" "cinder" "gcePersistentDisk" "portworxVolume" }}
{{- $_ := set . "readOnly" true }}
{{- end }}
- {{ set $volume "name" (print "data-" .name) | toJson }}
{{- end }}
{{- with .Values.extraVolumes }}
{{ tpl (toYaml .) $ }}
{{- end }}
{{- end -}}

{{- define "headrace.givenMounts" -}}
{{- range .Values.data }}
- {{ merge (dict "name" (print "data-" .name) "readOnly" true) (pick . "mountPath" "subPath") | toJson }}
{{- end }}
{{- with .Values.extraVolumeMounts }}
{{ tpl (toYaml .) $ }}
{{- end }}
{{- end -}}
