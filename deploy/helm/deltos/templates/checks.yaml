{{- /* Constraints that the values schema cannot express, and that the API server does not check. */ -}}
{{- $required := dict "cpu" 0.0 "gpu" 0.0 }}
{{- $enabledCount := 0 }}
{{- range $name, $service := .Values.services }}
{{- if $service.enabled }}
{{- $enabledCount = add1 $enabledCount }}
{{- if gt (int $service.replicas.min) (int $service.replicas.max) }}
{{- fail (printf "services.%s.replicas.min is above its max: lower it" $name) }}
{{- end }}
{{- $kind := ternary "gpu" "cpu" (gt (float64 $service.gpu) 0.0) }}
{{- if not (get $.Values.workers $kind).max }}
{{- fail (printf "services.%s needs a %s worker: raise workers.%s.max, or change its gpu" $name $kind $kind) }}
{{- end }}
{{- if and (eq $kind "cpu") (gt (float64 $service.cpu) (float64 $.Values.workers.cpu.resources.cpu)) }}
{{- fail (printf "services.%s.cpu is more than a worker has: raise workers.cpu.resources.cpu" $name) }}
{{- end }}
{{- $_ := set $required $kind (addf (get $required $kind) (mulf (get $service $kind) (max 1 $service.replicas.min))) }}
{{- if and (not $.Values.models.claim) (or (hasPrefix "/models" $service.model) (hasPrefix "/models" ($service.fits | default ""))) }}
{{- fail (printf "services.%s names a directory under /models: set models.claim" $name) }}
{{- end }}
{{- end }}
{{- end }}
{{- if not $enabledCount }}
{{- fail "no service is enabled: enable one" }}
{{- end }}
{{- range $kind, $resource := dict "cpu" "cpu" "gpu" "nvidia.com/gpu" }}
{{- $group := get $.Values.workers $kind }}
{{- if gt (int $group.min) (int $group.max) }}
{{- fail (printf "workers.%s.min is above its max: lower it" $kind) }}
{{- end }}
{{- if gt (get $required $kind) (mulf $group.max (get $group.resources $resource)) }}
{{- fail (printf "the services' minimum replicas do not fit on the %s workers: raise workers.%s.max" $kind $kind) }}
{{- end }}
{{- end }}
{{- if ne (empty .Values.batch.input) (empty .Values.batch.output) }}
{{- fail "a batch needs both batch.input and batch.output" }}
{{- end }}
{{- if gt (len .Release.Name) 36 }}
{{- fail "the release name is too long for KubeRay's derived names: use at most 36 characters" }}
{{- end }}
{{- if not (regexMatch "^[a-z][a-z0-9-]*$" .Release.Name) }}
{{- fail "KubeRay rejects this release name: start it with a letter, and use no dots" }}
{{- end }}
