# For a cluster without GPUs.
services:
  parser: {gpu: 0}
  restorer: {gpu: 0}
  attributor: {gpu: 0}
workers:
  cpu: {min: 2, max: 8}
  gpu: {min: 0, max: 0}
batch:
  device: cpu
