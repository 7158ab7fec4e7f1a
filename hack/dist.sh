#!/usr/bin/env bash
# Adds the packed chart and the plugin's archives to a directory that has install.yaml and chart/, then the checksums.
# Usage: hack/dist.sh DIRECTORY VERSION LDFLAGS OS/ARCH...
set -euo pipefail

dist=$(cd "${1:?usage: hack/dist.sh DIRECTORY VERSION LDFLAGS OS/ARCH...}" && pwd)
version=$2
ldflags=$3
shift 3
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
rm -f "$dist"/tailnet-operator-*.tgz "$dist"/kubectl-tailnet_*.tar.gz

files=(install.yaml "tailnet-operator-${version#v}.tgz")
cp -R "$dist/chart" "$scratch/tailnet-operator"
tar -C "$scratch" -czf "$dist/${files[1]}" tailnet-operator

for platform in "$@"; do
  folder=$scratch/${platform/\//_}
  archive=kubectl-tailnet_${version}_${platform/\//_}.tar.gz
  GOOS=${platform%/*} GOARCH=${platform#*/} go build -ldflags="-s $ldflags" -o "$folder/" ./cmd/kubectl-tailnet
  cp LICENSE "$folder"
  (cd "$folder" && tar -czf "$dist/$archive" -- *)
  files+=("$archive")
done

cd "$dist"
if command -v sha256sum >/dev/null; then sha256sum "${files[@]}"; else shasum -a 256 "${files[@]}"; fi | tee checksums.txt
