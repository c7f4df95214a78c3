{{- $applications := list }}
{{- range $name, $service := .Values.services }}
{{- if $service.enabled }}
{{- $settings := set (omit $service "enabled") "task" $name }}
{{- $applications = append $applications (dict "name" $name "route_prefix" (printf "/%s" $name) "import_path" (include "deltos.importPath" $.Values.serve.builder) "args" $settings) }}
{{- end }}
{{- end }}
{{- $config := set (deepCopy .Values.serve.config) "applications" $applications }}
{{- with $config.grpc_options }}
{{- $functions := list }}
{{- range .grpc_servicer_functions }}
{{- $functions = append $functions (include "deltos.importPath" .) }}
{{- end }}
{{- $_ := set . "grpc_servicer_functions" $functions }}
{{- end -}}
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: {{ .Release.Name | quote }}
  labels:
    {{- include "deltos.labels" . | nindent 4 }}
spec:
  # KubeRay's incremental upgrades route HTTP only.
  upgradeStrategy: {type: NewCluster}
  {{- /* A release that was upgraded with --reuse-values has no `upgrade`. */}}
  rayClusterDeletionDelaySeconds: {{ dig "deletionDelaySeconds" 1200 (.Values.upgrade | default dict) | int }}
  serveService:
    spec:
      ports:
        # Without appProtocol, a gateway may forward HTTP/1.1.
        - {name: serve-grpc, port: 9000, appProtocol: kubernetes.io/h2c}
  serveConfigV2: |
    {{- toYaml $config | nindent 4 }}
  rayClusterConfig:
    {{- $proxyConfig := pick $config "proxy_location" "http_options" "grpc_options" }}
    {{- include "deltos.rayCluster" (dict "root" . "role" "serve" "groups" (pick .Values.workers "cpu" "gpu") "proxyConfig" $proxyConfig) | nindent 4 }}
    {{- with .Values.head.faultTolerance }}
    gcsFaultToleranceOptions: {{ toJson . }}
    {{- end }}
