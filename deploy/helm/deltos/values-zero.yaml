# Scale to zero: only the head runs when idle, and the first request waits for a pod.
# It can be combined with values-cpu.yaml.
services:
  parser: {replicas: {min: 0}}
  lemmatizer: {replicas: {min: 0}}
  sense-model: {replicas: {min: 0}}
  restorer: {replicas: {min: 0}}
  attributor: {replicas: {min: 0}}
workers:
  cpu: {min: 0}
  gpu: {min: 0}
disruptionBudget:
  enabled: false
