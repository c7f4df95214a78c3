{{/* Templates shared by the service's and the batch job's pods. */}}

{{- define "deltos.selector" -}}
app.kubernetes.io/name: deltos
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/*
Selects the service's Ray pods. They keep KubeRay's app.kubernetes.io/name, which its head Service selects.
*/}}
{{- define "deltos.serveSelector" -}}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: serve
ray.io/is-ray-node: "yes"
{{- end }}

{{/* A different name, so that the network policy denies web pods access to Ray's ports. */}}
{{- define "deltos.webSelector" -}}
app.kubernetes.io/name: deltos-web
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "deltos.labels" -}}
{{ include "deltos.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "deltos.tokenSecret" -}}
{{ .Values.token.existingSecret | default (printf "%s-token" .Release.Name) }}
{{- end }}

{{- define "deltos.podSecurity" -}}
runAsNonRoot: true
runAsUser: 10001
runAsGroup: 10001
fsGroup: 10001
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "deltos.containerSecurity" -}}
runAsNonRoot: true
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}

{{/*
Takes root, role (serve or batch), kind (head, cpu, gpu or submitter), group (its values), and
optionally unhashed: the settings that must start a new cluster, although KubeRay's hash omits them.
*/}}
{{- define "deltos.pod" -}}
{{- $values := .root.Values -}}
{{- $isServe := eq .role "serve" -}}
{{- /* The driver, on the head, does all of a batch's reading and writing. */ -}}
{{- $isDriver := and (not $isServe) (eq .kind "head") -}}
{{- $data := and $isDriver $values.batch.claim -}}
{{- $models := and (ne .kind "submitter") $values.models.claim -}}
metadata:
  {{- /* No version: a changed pod label would make KubeRay replace the whole cluster. */}}
  labels:
    {{- if eq .kind "submitter" }}
    app.kubernetes.io/name: deltos
    {{- end }}
    app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
    app.kubernetes.io/managed-by: {{ .root.Release.Service }}
    app.kubernetes.io/component: {{ .role }}
  {{- if or $isServe $isDriver }}
  annotations:
    {{- if $isServe }}
    checksum/settings: {{ toJson .unhashed | sha256sum | quote }}
    {{- end }}
    {{- if eq .kind "head" }}
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    {{- end }}
  {{- end }}
spec:
  {{- if ne .kind "head" }}
  automountServiceAccountToken: false
  {{- end }}
  {{- if eq .kind "submitter" }}
  restartPolicy: Never
  {{- end }}
  securityContext:
    {{- include "deltos.podSecurity" . | nindent 4 }}
  imagePullSecrets: {{ toJson $values.images.pullSecrets }}
  nodeSelector: {{ toJson .group.nodeSelector }}
  tolerations: {{ toJson .group.tolerations }}
  containers:
    - name: ray
      image: {{ ternary $values.images.cuda $values.images.cpu (eq .kind "gpu") | quote }}
      imagePullPolicy: {{ $values.images.pullPolicy }}
      securityContext:
        {{- include "deltos.containerSecurity" . | nindent 8 }}
      resources:
        requests: {{ toJson .group.resources }}
        limits: {{ toJson .group.resources }}
      env:
        {{- range $name, $value := $values.serve.environment }}
        - {name: {{ $name | quote }}, value: {{ include "deltos.importPath" $value | quote }}}
        {{- end }}
        {{- if $isServe }}
        # Ray's token would let Prometheus run code. The network policy protects the metrics instead.
        - {name: RAY_AUTH_SKIP_METRICS, value: "1"}
        - {name: DELTOS_LOG, value: /proc/1/fd/1}
        - name: DELTOS_TOKEN
          valueFrom:
            secretKeyRef: {name: {{ include "deltos.tokenSecret" .root | quote }}, key: token}
        {{- end }}
      {{- if $isServe }}
      ports:
        - {name: serve, containerPort: 8000}
        - {name: serve-grpc, containerPort: 9000}
        - {name: metrics, containerPort: 8080}
        {{- if eq .kind "head" }}
        - {name: gcs-server, containerPort: 6379}
        - {name: dashboard, containerPort: 8265}
        {{- end }}
      # Ray's agent reports the health of the raylet and, on the head, of the GCS.
      startupProbe:
        httpGet: {path: /api/healthz, port: 52365}
        periodSeconds: 5
        timeoutSeconds: 5
        failureThreshold: 60
      livenessProbe:
        httpGet: {path: /api/healthz, port: 52365}
        periodSeconds: 10
        timeoutSeconds: 5
        failureThreshold: {{ if $values.head.faultTolerance }}60{{ else }}12{{ end }}
      # KubeRay deploys nothing until the head is ready, so only a worker waits for its proxy.
      readinessProbe:
        {{- if eq .kind "head" }}
        httpGet: {path: /api/healthz, port: 52365}
        {{- else }}
        httpGet: {path: /-/healthz, port: 8000}
        {{- end }}
        periodSeconds: 5
        timeoutSeconds: 5
        failureThreshold: 2
      {{- else if and $isDriver $values.batch.envSecret }}
      envFrom:
        - secretRef: {name: {{ $values.batch.envSecret | quote }}}
      {{- end }}
      volumeMounts:
        - {name: scratch, mountPath: /tmp}
        - {name: private, mountPath: /home/deltos/.deltos}
        {{- if $models }}
        - {name: models, mountPath: /models, readOnly: true}
        {{- end }}
        {{- if $data }}
        - {name: data, mountPath: /data}
        {{- end }}
  volumes:
    - {name: scratch, emptyDir: {}}
    - {name: private, emptyDir: {}}
    {{- if $models }}
    - name: models
      persistentVolumeClaim: {claimName: {{ $models | quote }}, readOnly: true}
    {{- end }}
    {{- if $data }}
    - name: data
      persistentVolumeClaim: {claimName: {{ $data | quote }}}
    {{- end }}
{{- end }}

{{/*
Takes root, role, groups (the min and max pod counts of each kind of worker), and optionally
proxyConfig (the part of the Serve config that a running cluster ignores).
*/}}
{{- define "deltos.rayCluster" -}}
{{- $values := .root.Values -}}
rayVersion: {{ $values.serve.rayVersion | quote }}
authOptions: {mode: token}
enableInTreeAutoscaling: true
autoscalerOptions:
  version: v2
  imagePullPolicy: {{ $values.images.pullPolicy }}
  idleTimeoutSeconds: {{ int $values.workers.idleSeconds }}
  securityContext:
    {{- include "deltos.containerSecurity" . | nindent 4 }}
  volumeMounts:
    - {name: scratch, mountPath: /tmp}
headGroupSpec:
  rayStartParams: {num-cpus: "0"}
  template:
    {{- $unhashed := list $values.head.tolerations .proxyConfig }}
    {{- include "deltos.pod" (dict "root" .root "role" .role "kind" "head" "group" $values.head "unhashed" $unhashed) | nindent 4 }}
workerGroupSpecs:
  {{- range $kind, $range := .groups }}
  {{- if $range.max }}
  - groupName: {{ $kind }}
    replicas: {{ int $range.min }}
    minReplicas: {{ int $range.min }}
    maxReplicas: {{ int $range.max }}
    {{- if and (eq $kind "gpu") (eq $.role "serve") }}
    # So that a CPU replica never keeps a GPU pod running.
    rayStartParams: {num-cpus: "0"}
    {{- else }}
    rayStartParams: {}
    {{- end }}
    template:
      {{- $group := get $values.workers $kind }}
      {{- $unhashed := pick $group "min" "max" "tolerations" }}
      {{- include "deltos.pod" (dict "root" $.root "role" $.role "kind" $kind "group" $group "unhashed" $unhashed) | nindent 6 }}
  {{- end }}
  {{- end }}
{{- end }}
