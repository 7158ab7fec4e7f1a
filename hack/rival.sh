#!/usr/bin/env bash
# Prints the Deployment of Tailscale's own operator, running or not, and fails if there is none.
set -euo pipefail

"${KUBECTL:-kubectl}" get deployments --all-namespaces --field-selector metadata.name=operator \
  -o jsonpath='{range .items[*]}{.metadata.namespace}/operator {.spec.template.spec.containers[*].image} {..env[*].name}{"\n"}{end}' |
  awk '/tailscale\/k8s-operator|OPERATOR_INITIAL_TAGS/ {print $1; found = 1} END {exit !found}'
