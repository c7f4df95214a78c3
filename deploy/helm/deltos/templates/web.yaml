{{- with .Values.web }}
{{- if .enabled -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-web
  labels:
    {{- include "deltos.labels" $ | nindent 4 }}
spec:
  replicas: {{ int .replicas }}
  selector:
    matchLabels:
      {{- include "deltos.webSelector" $ | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "deltos.webSelector" $ | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      securityContext:
        {{- include "deltos.podSecurity" $ | nindent 8 }}
      imagePullSecrets: {{ toJson $.Values.images.pullSecrets }}
      containers:
        - name: web
          image: {{ $.Values.images.cpu | quote }}
          imagePullPolicy: {{ $.Values.images.pullPolicy }}
          # Ray's proxy has no TLS, and http:// allows the token in plaintext inside the cluster.
          command: [deltos, web, --host=0.0.0.0, --port=8590, "--server=http://{{ $.Release.Name }}-serve-svc:9000"]
          securityContext:
            {{- include "deltos.containerSecurity" $ | nindent 12 }}
          resources:
            requests: {{ toJson .resources }}
            limits: {{ toJson .resources }}
          env:
            - name: DELTOS_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ include "deltos.tokenSecret" $ | quote }}, key: token}
          ports:
            - {name: http, containerPort: 8590}
          # The page itself needs no token, and scales up no service.
          readinessProbe:
            httpGet: {path: /, port: http}
            timeoutSeconds: 5
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Release.Name }}-web
  labels:
    {{- include "deltos.labels" $ | nindent 4 }}
spec:
  selector:
    {{- include "deltos.webSelector" $ | nindent 4 }}
  ports:
    - {name: http, port: 8590}
{{- if $.Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-web
  labels:
    {{- include "deltos.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "deltos.webSelector" $ | nindent 6 }}
  policyTypes: [Ingress]
  {{- with $.Values.networkPolicy.clients }}
  ingress:
    - from: {{ toJson . }}
      ports: [{port: 8590}]
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
