# The defaults: three services share a GPU, and two run on CPUs. See docs/operations.md.
# `deltos serve` reads `services` and `serve` from this file too.

# Build and push these first: see deploy/docker/Dockerfile.
images:
  cpu: deltos:0.1.0-cpu
  cuda: deltos:0.1.0-cuda
  pullPolicy: IfNotPresent
  pullSecrets: []

# Each service is a Ray Serve application. Changing one replaces its replicas, and no others.
#   model        The default model: a bundled model's name, or a directory under /models.
#   replicas     The autoscaling range (min may be 0), and the target requests in flight per replica.
#                It scales up after upSeconds above the target, and down after downSeconds below it.
#   gpu          A replica's fraction of one GPU. With 0 it runs on a CPU worker, and reserves `cpu`.
#   concurrency  The maximum concurrent requests per replica.
#   queue        The maximum queued requests per pod. Further ones get RESOURCE_EXHAUSTED.
#   batch        Dynamic batching across requests: the maximum tokens per batch, and the time to wait
#                for more. Services without it batch only within a request.
services:
  parser:
    enabled: true
    model: default
    replicas: {min: 1, max: 8, target: 8, upSeconds: 15, downSeconds: 300}
    gpu: 0.5
    cpu: 1
    concurrency: 128
    queue: 512
    batch: {cpuTokens: 8192, gpuTokens: 65536, waitMs: 0}
  lemmatizer:
    enabled: true
    model: default
    replicas: {min: 1, max: 4, target: 8, upSeconds: 15, downSeconds: 300}
    gpu: 0
    cpu: 1
    concurrency: 128
    queue: 512
    batch: {cpuTokens: 8192, gpuTokens: 65536, waitMs: 0}
  sense-model:
    enabled: true
    model: default
    fits: ""  # A directory under /models with additional saved fits.
    replicas: {min: 1, max: 4, target: 2, upSeconds: 15, downSeconds: 300}
    gpu: 0  # Its sampler runs on CPUs only.
    cpu: 2
    concurrency: 128
    queue: 128
  restorer:
    enabled: true
    model: default
    replicas: {min: 1, max: 8, target: 2, upSeconds: 15, downSeconds: 300}
    gpu: 0.25
    cpu: 1
    concurrency: 16
    queue: 128
  attributor:
    enabled: true
    model: default
    replicas: {min: 1, max: 4, target: 4, upSeconds: 15, downSeconds: 300}
    gpu: 0.25
    cpu: 1
    concurrency: 128
    queue: 256

# The head routes requests and schedules replicas, and runs none.
head:
  resources: {cpu: 2, memory: 4Gi}
  nodeSelector: {}
  tolerations: []
  # KubeRay's gcsFaultToleranceOptions. With a Redis, the workers keep serving while the head restarts.
  faultTolerance: {}

# Worker pods autoscale with the replicas. min may be 0, and max 0 disables a group.
workers:
  idleSeconds: 120
  cpu:
    min: 1
    max: 6
    resources: {cpu: 4, memory: 6Gi}
    nodeSelector: {}
    tolerations: []
  gpu:
    min: 1
    max: 4
    resources: {cpu: 4, memory: 8Gi, nvidia.com/gpu: 1}
    nodeSelector: {}
    tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]

upgrade:
  # After a switch to a new Ray cluster, the old one runs this long. Clients reconnect within 330 s,
  # and requests in flight have the remaining time to finish.
  deletionDelaySeconds: 1200

disruptionBudget:
  enabled: true
  minWorkers: 1

token:
  # An existing Secret with the key `token`. If empty, the chart generates a token once.
  existingSecret: ""

models:
  # A PersistentVolumeClaim, mounted read-only at /models in every Ray pod. They run on several nodes,
  # so its access mode must be ReadOnlyMany or ReadWriteMany.
  claim: ""

# The NetworkPolicy peers allowed on each port. An empty list denies all.
networkPolicy:
  enabled: true
  clients: [{namespaceSelector: {}}]
  operator:  # KubeRay's Helm chart sets both labels, and its Kustomize manifests only the second.
    - namespaceSelector: {}
      podSelector: {matchLabels: {app.kubernetes.io/name: kuberay-operator}}
    - namespaceSelector: {}
      podSelector: {matchLabels: {app.kubernetes.io/component: kuberay-operator}}
  prometheus:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}

# A Gateway API gateway that terminates TLS, for clients outside the cluster.
gateway:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""

# The web page and its HTTP API, in separate pods. See docs/web.md.
web:
  enabled: false
  replicas: 1
  resources: {cpu: 1, memory: 2Gi}
  host: ""  # Its hostname at the gateway, which gateway.tlsSecret must also cover.

# A ServiceMonitor, alert rules and a Grafana dashboard. It needs the Prometheus Operator.
monitoring:
  enabled: false
  labels: {}  # The labels by which your Prometheus selects monitors and rules.

# Corpus batches run as RayJobs, each on its own Ray cluster. `deltos cluster submit` starts one.
batch:
  device: cuda
  maxPods: 4
  claim: ""  # A PersistentVolumeClaim, mounted at /data on the job's head. ReadWriteOnce is enough.
  envSecret: ""  # A Secret whose keys become the head's variables, such as AWS_ACCESS_KEY_ID.
  keepSeconds: 300  # How long a finished job keeps its pods.
  startTimeoutSeconds: 1800  # A job fails if its pods are not ready by then. 0 disables the timeout.
  timeoutSeconds: 86400  # A job fails if it has not finished by then. 0 disables the timeout.
  # With an input and an output, the release itself runs that job.
  input: ""
  output: ""
  options: []  # Extra `deltos batch` options, such as [--to, oga].

# Ray and Ray Serve configuration. It rarely needs changing.
serve:
  rayVersion: 2.61.0
  builder: deltos_services.serving.applications:build_application
  config:
    proxy_location: EveryNode
    http_options: {host: 0.0.0.0, port: 8000}
    grpc_options:
      port: 9000
      grpc_servicer_functions: [deltos_services.serving.grpc_interceptor.add_services_to_server]
    logging_config: {encoding: JSON, log_level: WARNING, enable_access_log: false}
  environment:
    RAY_USAGE_STATS_ENABLED: "0"
    RAY_worker_niceness: "0"
    OPENBLAS_NUM_THREADS: "1"
    RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH: deltos_services.serving.probe_middleware.build_middleware
    # The maximum response size. The interceptor applies a lower limit to requests.
    RAY_SERVE_GRPC_MAX_MESSAGE_SIZE: "67108864"
    RAY_SERVE_REPLICA_GRPC_MAX_MESSAGE_LENGTH: "68157440"
    # Send requests directly to replicas, with the fewest thread switches.
    RAY_SERVE_USE_GRPC_BY_DEFAULT: "1"
    RAY_SERVE_RUN_ROUTER_IN_SEPARATE_LOOP: "0"
    RAY_SERVE_RUN_USER_CODE_IN_SEPARATE_THREAD: "0"
    RAY_SERVE_FREEZE_GC_ON_STARTUP: "1"
    # By default each replica sets its gauges ten times a second, far more often than a scrape.
    RAY_SERVE_METRICS_EXPORT_INTERVAL_MS: "2000"
    # The autoscaler sees a burst within seconds.
    RAY_SERVE_HANDLE_AUTOSCALING_METRIC_PUSH_INTERVAL_S: "2"
    RAY_SERVE_REPLICA_AUTOSCALING_METRIC_PUSH_INTERVAL_S: "2"
