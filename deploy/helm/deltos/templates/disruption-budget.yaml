{{- if .Values.disruptionBudget.enabled -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}-workers
  labels:
    {{- include "deltos.labels" . | nindent 4 }}
spec:
  # A RayCluster has no scale subresource, so Kubernetes accepts only an integer minAvailable.
  minAvailable: {{ int .Values.disruptionBudget.minWorkers }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "deltos.serveSelector" . | nindent 6 }}
      ray.io/node-type: worker
{{- end }}
