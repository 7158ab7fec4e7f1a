#!/usr/bin/env bash
# Removes the operator. It first has the operator take everything off the tailnet, unless KEEP_DEVICES is true.
# Usage: hack/undeploy.sh DIRECTORY
set -euo pipefail

kubectl=${KUBECTL:-kubectl}
namespace=tailnet-operator-system
deployment=tailnet-operator-controller-manager
request=tailnet-operator-drain
patience=${DRAIN_TIMEOUT:-600}
manifests=$("$(dirname "$0")/render.sh" "$@")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# held prints the kind, name, namespace and finalizers of each object that one of our finalizers holds.
held() {
  local kinds
  kinds=$("$kubectl" get crd -l app.kubernetes.io/name=tailnet-operator -o jsonpath='{range .items[*]}{.metadata.name},{end}')
  for kind in ${kinds//,/ } services ingresses.networking.k8s.io; do
    "$kubectl" get "$kind" --all-namespaces \
      -o jsonpath="{range .items[*]}$kind {.metadata.name} ns={.metadata.namespace} {.metadata.finalizers[*]}{'\n'}{end}"
  done | { grep 'tailscale\.com/cleanup' || true; }
}

# remove deletes the manifests, other than those that the patches on standard input take out.
remove() {
  echo "$manifests" >"$scratch/manifests.yaml"
  { echo 'resources: [manifests.yaml]' && echo 'patches:' && cat; } >"$scratch/kustomization.yaml"
  "$kubectl" delete --ignore-not-found -k "$scratch"
  "$kubectl" delete --ignore-not-found validatingadmissionpolicybinding,validatingadmissionpolicy tailnet-operator-tenancy
}

keep() {
  echo "- {target: $1, patch: '{\"\$patch\": \"delete\", \"apiVersion\": \"v1\", \"kind\": \"Any\", \"metadata\": {\"name\": \"any\"}}'}"
}

drain() {
  # Without the request, the operator puts Services and Ingresses back on the tailnet.
  trap 'rm -rf "$scratch"; "$kubectl" -n "$namespace" delete configmap "$request" --ignore-not-found >/dev/null' EXIT
  "$kubectl" -n "$namespace" create configmap "$request" --dry-run=client -o yaml | "$kubectl" apply -f - >/dev/null
  local answer said='' deadline=$((SECONDS + patience))
  while [ "$SECONDS" -lt "$deadline" ]; do
    answer=$("$kubectl" -n "$namespace" get configmap "$request" -o jsonpath='{.data.state}:{.data.waitingFor}')
    [ "$answer" = done: ] && return
    [ "$answer" = "$said" ] || [ "$answer" = : ] || echo "Waiting for ${answer#*:}"
    said=$answer
    sleep 0.5
  done
  echo "The drain did not finish in $patience s, so the operator stays. \`kubectl describe\` on what is left says why." >&2
  echo "Mend that and try again, or leave it on the tailnet with KEEP_DEVICES=true." >&2
  exit 1
}

release_finalizers() {
  held | while read -r kind name in finalizers; do
    read -ra all <<<"$finalizers"
    # From the last to the first, so that the positions stay true.
    for ((i = ${#all[@]} - 1; i >= 0; i--)); do
      [[ ${all[i]} == *tailscale.com/cleanup ]] || continue
      at="/metadata/finalizers/$i"
      "$kubectl" patch "$kind" "$name" --namespace="${in#ns=}" --type=json \
        -p "[{\"op\": \"test\", \"path\": \"$at\", \"value\": \"${all[i]}\"}, {\"op\": \"remove\", \"path\": \"$at\"}]"
    done
  done
}

case $(tr '[:upper:]' '[:lower:]' <<<"${KEEP_DEVICES:-false}") in
true | yes | 1)
  "$kubectl" -n "$namespace" delete deployment "$deployment" --ignore-not-found --cascade=foreground
  { keep '{kind: Namespace}' && keep '{kind: CustomResourceDefinition}' && keep '{kind: Secret}' && keep '{kind: IngressClass}'; } | remove
  release_finalizers
  echo "The operator is gone. Its proxies, devices, CRDs and credentials stay, and \`make deploy\` takes them over again."
  exit
  ;;
false | no | 0) ;;
*)
  echo "KEEP_DEVICES must be true or false." >&2
  exit 2
  ;;
esac

if rival=$("$(dirname "$0")/rival.sh"); then
  echo "Tailscale's own operator, $rival, shares the CRDs, and removing them would delete its objects." >&2
  echo "Finish \`kubectl tailnet migrate\` first, or remove only this operator with KEEP_DEVICES=true." >&2
  exit 1
fi

running=$("$kubectl" -n "$namespace" get deployment "$deployment" --ignore-not-found -o jsonpath='{.status.availableReplicas}')
if [ "${running:-0}" -gt 0 ]; then
  drain
else
  left=$(held | awk '{sub(/^ns=/, "", $3); print "  " $1, ($3 == "" ? $2 : $3 "/" $2)}')
  left+=$("$kubectl" get statefulsets --all-namespaces -l app.kubernetes.io/managed-by=tailnet-operator \
    -o jsonpath='{range .items[*]}{"\n"}  statefulset {.metadata.namespace}/{.metadata.name}{end}')
  if [ -n "$left" ]; then
    printf 'The operator is not running, so it cannot take these off the tailnet:\n%s\n' "${left#$'\n'}" >&2
    echo "Run \`make deploy\` first, or leave them there with KEEP_DEVICES=true." >&2
    exit 1
  fi
fi

# The operator goes before its request does. The proxies' namespace stays: it may hold objects that are not ours.
"$kubectl" -n "$namespace" delete deployment "$deployment" --ignore-not-found --cascade=foreground
keep '{kind: Namespace, name: tailscale}' | remove
