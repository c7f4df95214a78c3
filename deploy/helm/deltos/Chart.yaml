apiVersion: v2
name: deltos
description: Five Ancient Greek models over gRPC, on KubeRay
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
