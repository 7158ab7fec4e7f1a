#!/usr/bin/env bash
# Installs the operator, and returns once its webhook answers, so that the next `kubectl apply` works.
# Usage: hack/deploy.sh DIRECTORY [IMAGE]
set -euo pipefail

kubectl=${KUBECTL:-kubectl}
namespace=tailnet-operator-system
manifests=$("$(dirname "$0")/render.sh" "$@")

# A removal that was killed may have left its request behind.
"$kubectl" -n "$namespace" delete configmap tailnet-operator-drain --ignore-not-found

# Server-side, so that the CRDs are not stored a second time in an annotation. Plain `kubectl apply -k` also works.
"$kubectl" apply --server-side --force-conflicts -f - <<<"$manifests"
"$kubectl" -n "$namespace" rollout status deployment/tailnet-operator-controller-manager --timeout=5m

probe='{"apiVersion": "proxy.tailscale.com/v1alpha1", "kind": "ProxyClass", "metadata": {"generateName": "probe-"}, "spec": {}}'
for _ in $(seq 120); do
  if answer=$("$kubectl" create --dry-run=server --request-timeout=2s -f - <<<"$probe" 2>&1); then
    echo "The operator is ready."
    if rival=$("$(dirname "$0")/rival.sh"); then
      echo "It leaves alone what Tailscale's own operator, $rival, looks after. \`kubectl tailnet migrate\` takes over."
    fi
    exit 0
  fi
  sleep 0.5
done
echo "The operator is running, but the API server cannot reach its webhook on port 9443: $answer" >&2
exit 1
