{{- /* KubeRay names Ray's pods kuberay. A job's submitter and the test pod are named deltos. */ -}}
{{- define "deltos.trustedPods" -}}
matchLabels:
  app.kubernetes.io/instance: {{ .Release.Name | quote }}
matchExpressions:
  - {key: app.kubernetes.io/name, operator: In, values: [deltos, kuberay]}
  - {key: app.kubernetes.io/component, operator: In, values: [serve, batch, test]}
{{- end }}

{{- with .Values.networkPolicy }}
{{- if .enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name | quote }}
  labels:
    {{- include "deltos.labels" $ | nindent 4 }}
spec:
  podSelector:
    {{- include "deltos.trustedPods" $ | nindent 4 }}
  policyTypes: [Ingress]
  ingress:
    # Ray has many internal ports, and they allow code execution.
    - from:
        - podSelector:
            {{- include "deltos.trustedPods" $ | nindent 12 }}
    {{- if ($.Values.web).enabled }}
    - from:
        - podSelector:
            matchLabels:
              {{- include "deltos.webSelector" $ | nindent 14 }}
      ports: [{port: 9000}]
    {{- end }}
    {{- /* A rule with an empty `from` would allow all peers. */}}
    {{- with .clients }}
    - from: {{ toJson . }}
      ports: [{port: 9000}]
    {{- end }}
    {{- with .operator }}
    {{- /* --reuse-values keeps the first release's default, which has only the peer with `name`. */}}
    {{- $peers := list }}
    {{- range list "name" "component" }}
    {{- $labels := dict (print "app.kubernetes.io/" .) "kuberay-operator" }}
    {{- $peers = append $peers (dict "namespaceSelector" dict "podSelector" (dict "matchLabels" $labels)) }}
    {{- end }}
    - from: {{ ternary $peers . (eq (toJson .) (toJson (initial $peers))) | toJson }}
      ports: [{port: 8000}, {port: 8265}]
    {{- end }}
    {{- with .prometheus }}
    - from: {{ toJson . }}
      ports: [{port: 8080}]
    {{- end }}
{{- end }}
{{- end }}
