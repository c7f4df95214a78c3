# After values-cpu.yaml, for `make e2e-kind`: a head and one worker, on a node with 4 CPUs and 10 GiB.
images:
  pullPolicy: Never
services:
  parser: {cpu: 0.2, replicas: {max: 1}}
  lemmatizer: {cpu: 0.2, replicas: {max: 1}}
  sense-model: {cpu: 0.1, replicas: {max: 1}}
  restorer: {cpu: 0.2, replicas: {max: 1}}
  attributor: {cpu: 0.2, replicas: {max: 1}}
head:
  resources: {cpu: 1, memory: 3Gi}
workers:
  cpu: {min: 1, max: 1, resources: {cpu: 1, memory: 4Gi}}
disruptionBudget:
  enabled: false
