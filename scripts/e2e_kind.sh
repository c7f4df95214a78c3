#!/usr/bin/env bash
# Builds the CPU image, installs the chart on a new kind cluster with the KubeRay operator, and
# calls every service. With KEEP_CLUSTER=1 the cluster is not deleted at the end.
set -euo pipefail
cd "$(dirname "$0")/.."

kuberay_version=${KUBERAY_VERSION:-1.7.1}
timeout=${TIMEOUT:-15m}
cluster_name=deltos-e2e-$$
image=deltos:e2e-cpu
chart=deploy/helm/deltos

for program in docker kind kubectl helm; do
  command -v "$program" >/dev/null || { echo "$program is not on PATH: install it" >&2; exit 1; }
done

docker build --file deploy/docker/Dockerfile --target cpu --tag "$image" .

# A private kubeconfig and these unset overrides keep every command off the user's own clusters.
state_directory=$(mktemp -d)
export KUBECONFIG=$state_directory/kubeconfig
unset "${!HELM_KUBE@}" HELM_NAMESPACE

print_diagnostics() {
  kubectl --namespace deltos get pods,services,events || true
  kubectl --namespace deltos describe rayservice deltos || true
  kubectl --namespace deltos logs --selector app.kubernetes.io/instance=deltos \
    --all-containers --prefix --tail 50 || true
  kubectl --namespace kuberay logs deployment/kuberay-operator --tail 50 || true
}

clean_up() {
  local exit_status=$?
  if ((exit_status)) && [[ -s $KUBECONFIG ]]; then
    print_diagnostics >&2
  fi
  if [[ ${KEEP_CLUSTER:-} == 1 ]]; then
    echo "Use KUBECONFIG=$KUBECONFIG, and then: kind delete cluster --name $cluster_name" >&2
  else
    kind delete cluster --name "$cluster_name"
    rm -rf "$state_directory"
  fi
}
trap clean_up EXIT

kind create cluster --name "$cluster_name" --wait 5m
kind load docker-image "$image" --name "$cluster_name"
helm install kuberay-operator kuberay-operator --repo https://ray-project.github.io/kuberay-helm/ \
  --version "$kuberay_version" --namespace kuberay --create-namespace --wait --timeout "$timeout"

kubectl create namespace deltos
kubectl label namespace deltos pod-security.kubernetes.io/enforce=restricted
helm install deltos "$chart" --namespace deltos \
  --values "$chart/values-cpu.yaml" --values "$chart/values-kind.yaml" --set "images.cpu=$image"
kubectl --namespace deltos wait rayservice/deltos --for condition=Ready --timeout "$timeout"
helm test deltos --namespace deltos --logs --timeout "$timeout"
