#!/usr/bin/env bash
# Removes the operator. It refuses while proxies run: without the operator, their devices would stay on the tailnet.
# Usage: hack/undeploy.sh DIRECTORY
set -euo pipefail

kubectl=${KUBECTL:-kubectl}
manifests=$("$(dirname "$0")/render.sh" "$@")

owners=$("$kubectl" get services,ingresses --all-namespaces \
  -o jsonpath='{range .items[*]}{.kind} {.metadata.namespace}/{.metadata.name} {.metadata.finalizers}{"\n"}{end}' |
  awk '/tailscale\.com\/cleanup/ {print "  " $1, $2}')
if [ -n "$owners" ]; then
  printf 'These are still on the tailnet. Delete them, or take them off it, and try again:\n%s\n' "$owners" >&2
  exit 1
fi

# The operator has to be running to let go of its own objects. Each kind goes before those that it depends on.
crds=$("$kubectl" get crd -l app.kubernetes.io/name=tailnet-operator -o jsonpath='{range .items[*]}{.metadata.name}{"\n"}{end}')
for crd in $(awk '{print (/^tailscaleservices\./ ? 1 : /^(proxyclasses|tailnets)\./ ? 3 : 2), $0}' <<<"$crds" | sort | cut -d' ' -f2); do
  "$kubectl" delete "$crd" --all --all-namespaces --timeout=5m
done

# The operator removes these itself, but may not have yet.
"$kubectl" delete --ignore-not-found validatingadmissionpolicybinding,validatingadmissionpolicy tailnet-operator-tenancy

# Certificates outlive their Services, and nothing would be left to expire them.
"$kubectl" delete secrets --all-namespaces -l app.kubernetes.io/managed-by=tailnet-operator,tailscale.com/secret-type=certs

# The proxies' namespace stays: it may hold objects that are not ours.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
echo "$manifests" >"$scratch/manifests.yaml"
cat >"$scratch/kustomization.yaml" <<END
resources: [manifests.yaml]
patches:
- patch: '{"\$patch": "delete", "apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "tailscale"}}'
END
"$kubectl" delete --ignore-not-found -k "$scratch"
