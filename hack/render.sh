#!/usr/bin/env bash
# Prints the manifests of a kustomize directory, with the operator's image replaced if one is given.
# Usage: hack/render.sh DIRECTORY [IMAGE]
set -euo pipefail

directory=${1:?usage: hack/render.sh DIRECTORY [IMAGE]}
image=${2:-}
kubectl=${KUBECTL:-kubectl}

if ! command -v "$kubectl" >/dev/null; then
  echo "kubectl is needed: install it from https://kubernetes.io/docs/tasks/tools/ or set KUBECTL." >&2
  exit 1
fi
if [ -z "$image" ]; then
  exec "$kubectl" kustomize "$directory"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$kubectl" kustomize "$directory" >"$scratch/manifests.yaml"
cat >"$scratch/kustomization.yaml" <<END
resources: [manifests.yaml]
patches:
- target: {kind: Deployment, name: tailnet-operator-controller-manager}
  patch: '[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "$image"}]'
END
"$kubectl" kustomize "$scratch"
