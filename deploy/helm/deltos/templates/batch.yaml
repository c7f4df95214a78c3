{{- define "deltos.rayJobSpec" -}}
{{- $kind := ternary "gpu" "cpu" (eq .Values.batch.device "cuda") -}}
shutdownAfterJobFinishes: true
ttlSecondsAfterFinished: {{ int .Values.batch.keepSeconds }}
{{- /* A release that was upgraded with --reuse-values has neither timeout. */}}
{{- with dig "startTimeoutSeconds" 1800 .Values.batch | int }}
preRunningDeadlineSeconds: {{ . }}
{{- end }}
{{- with dig "timeoutSeconds" 86400 .Values.batch | int }}
activeDeadlineSeconds: {{ . }}
{{- end }}
submitterPodTemplate:
  {{- $submitterGroup := set (pick .Values.head "nodeSelector" "tolerations") "resources" (dict "cpu" "500m" "memory" "512Mi") }}
  {{- include "deltos.pod" (dict "root" . "role" "batch" "kind" "submitter" "group" $submitterGroup) | nindent 2 }}
rayClusterSpec:
  {{- include "deltos.rayCluster" (dict "root" . "role" "batch" "groups" (dict $kind (dict "min" 1 "max" .Values.batch.maxPods))) | nindent 2 }}
{{- end }}

{{- $options := list "--cluster" "auto" "--device" .Values.batch.device }}
# `deltos cluster submit` creates its jobs from this template.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-batch
  labels:
    {{- include "deltos.labels" . | nindent 4 }}
data:
  options: {{ toJson $options | quote }}
  spec: {{ include "deltos.rayJobSpec" . | fromYaml | toJson | quote }}
{{- if .Values.batch.input }}
{{- $arguments := concat $options (toStrings .Values.batch.options) (list "--" .Values.batch.input .Values.batch.output) | toJson }}
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  # KubeRay runs a job once, so different arguments need a different name.
  name: {{ .Release.Name }}-{{ sha256sum $arguments | trunc 8 }}
  labels:
    {{- include "deltos.labels" . | nindent 4 }}
spec:
  # Two shells read the entrypoint, so the arguments are encoded.
  entrypoint: deltos cluster run {{ b64enc $arguments }}
  {{- include "deltos.rayJobSpec" . | nindent 2 }}
{{- end }}
