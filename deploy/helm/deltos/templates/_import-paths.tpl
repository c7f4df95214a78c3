{{/*
Maps an earlier release's Python import path to the current one, and returns other strings unchanged.
`helm upgrade --reuse-values` and copied values files keep the earlier paths.
*/}}
{{- define "deltos.importPath" -}}
{{- $renamed := dict
  "deltos_services.serving.applications:build" "deltos_services.serving.applications:build_application"
  "deltos_services.serving.gate.install" "deltos_services.serving.grpc_interceptor.add_services_to_server"
  "deltos_services.serving.http_port.middleware" "deltos_services.serving.probe_middleware.build_middleware"
-}}
{{ get $renamed . | default . }}
{{- end }}
