{{- $page := and (.Values.web).enabled (.Values.web).host }}
{{- with .Values.gateway }}
{{- if .enabled -}}
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: {{ $.Release.Name | quote }}
  labels:
    {{- include "deltos.labels" $ | nindent 4 }}
spec:
  gatewayClassName: {{ required "set gateway.className" .className | quote }}
  listeners:
    - name: grpc
      protocol: HTTPS
      port: 443
      hostname: {{ required "set gateway.host" .host | quote }}
      tls:
        mode: Terminate
        certificateRefs:
          - name: {{ required "set gateway.tlsSecret" .tlsSecret | quote }}
    {{- if $page }}
    - name: web
      protocol: HTTPS
      port: 443
      hostname: {{ $page | quote }}
      tls:
        mode: Terminate
        certificateRefs:
          - name: {{ .tlsSecret | quote }}
    {{- end }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata:
  name: {{ $.Release.Name | quote }}
  labels:
    {{- include "deltos.labels" $ | nindent 4 }}
spec:
  parentRefs:
    - name: {{ $.Release.Name | quote }}
  hostnames: [{{ .host | quote }}]
  rules:
    - backendRefs:
        - {name: {{ $.Release.Name }}-serve-svc, port: 9000}
{{- if $page }}
{{- if eq $page .host }}{{ fail "web.host must differ from gateway.host" }}{{ end }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: {{ $.Release.Name }}-web
  labels:
    {{- include "deltos.labels" $ | nindent 4 }}
spec:
  parentRefs:
    - {name: {{ $.Release.Name | quote }}, sectionName: web}
  hostnames: [{{ $page | quote }}]
  rules:
    - backendRefs:
        - {name: {{ $.Release.Name }}-web, port: 8590}
{{- end }}
{{- end }}
{{- end }}
