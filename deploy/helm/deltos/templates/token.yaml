{{- if not .Values.token.existingSecret }}
{{- $name := include "deltos.tokenSecret" . }}
{{- $earlier := lookup "v1" "Secret" .Release.Namespace $name -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name | quote }}
  labels:
    {{- include "deltos.labels" . | nindent 4 }}
data:
  token: {{ dig "data" "token" (randAlphaNum 43 | b64enc) $earlier | quote }}
{{- end }}
