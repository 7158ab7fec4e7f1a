#!/usr/bin/env bash
# Writes the Helm chart to PARENT/chart: config/helm/chart, with the manifests that config/helm renders.
# Usage: hack/chart.sh PARENT VERSION IMAGE
set -euo pipefail

usage='usage: hack/chart.sh PARENT VERSION IMAGE'
chart=${1:?$usage}/chart
version=${2:?$usage}
image=${3:?$usage}
hack=$(dirname "$0")

if ! [[ $version =~ ^v?[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
  echo "VERSION is \"$version\", and Helm needs one such as v1.2.3." >&2
  exit 2
fi
manifests=$("$hack/render.sh" "$hack/../config/helm" "$image")
rm -rf "$chart"
mkdir -p "$1"
cp -R "$hack/../config/helm/chart" "$chart"
echo "$manifests" >"$chart/manifests.yaml"
sed -e '/^# hack/d' -e "s/^version: .*/version: ${version#v}/" -e "s/^appVersion: .*/appVersion: $version/" \
  "$hack/../config/helm/chart/Chart.yaml" >"$chart/Chart.yaml"
