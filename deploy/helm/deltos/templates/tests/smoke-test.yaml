apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-test
  labels:
    {{- include "deltos.labels" . | nindent 4 }}
    app.kubernetes.io/component: test
  annotations:
    helm.sh/hook: test
    # The pod outlives the test, so that --logs can read it.
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  securityContext:
    {{- include "deltos.podSecurity" . | nindent 4 }}
  imagePullSecrets: {{ toJson .Values.images.pullSecrets }}
  nodeSelector: {{ toJson .Values.head.nodeSelector }}
  tolerations: {{ toJson .Values.head.tolerations }}
  containers:
    - name: test
      image: {{ .Values.images.cpu | quote }}
      imagePullPolicy: {{ .Values.images.pullPolicy }}
      command:
        - deltos
        - cluster
        - test
        - http://{{ .Release.Name }}-serve-svc:9000
        {{- range $name, $service := .Values.services }}
        {{- if $service.enabled }}
        - {{ $name }}
        {{- end }}
        {{- end }}
      securityContext:
        {{- include "deltos.containerSecurity" . | nindent 8 }}
      resources:
        requests: {cpu: 100m, memory: 512Mi}
        limits: {cpu: 1, memory: 512Mi}
      env:
        - name: DELTOS_TOKEN
          valueFrom:
            secretKeyRef: {name: {{ include "deltos.tokenSecret" . | quote }}, key: token}
