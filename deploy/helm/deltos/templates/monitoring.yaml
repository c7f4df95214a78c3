{{- if .Values.monitoring.enabled }}
{{- $labels := merge (include "deltos.labels" . | fromYaml) .Values.monitoring.labels -}}
# KubeRay's Services omit some pods, and each pod exports its own metrics.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-metrics
  labels:
    {{- include "deltos.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "deltos.serveSelector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels:
      {{- include "deltos.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - {port: metrics, interval: 15s}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{ toJson $labels }}
spec:
  {{- $own := printf "namespace=%q, job=\"%s-metrics\"" .Release.Namespace .Release.Name }}
  {{- .Files.Get "files/alerts.yaml" | replace "RELEASE" $own | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboard
  labels:
    {{- include "deltos.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  deltos.json: {{ .Files.Get "files/dashboard.yaml" | fromYaml | toJson | quote }}
{{- end }}
