#!/usr/bin/env bash
# Unpacks the last release from git history under bin/, and prints its directory. Each PROGRAM is built into the bin/ of
# that directory.
# Usage: hack/last-release.sh [manager|nameserver|kubectl-tailnet]...
set -euo pipefail

# The upgrade tests and verify-compatibility all take the release from this line.
release=a339ea9

cd "$(dirname "$0")/.."
directory=$PWD/bin/release-$release

if [ ! -d "$directory" ]; then
  if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
    echo "The last release, $release, is not in this checkout's git history. In a shallow clone, run: git fetch --unshallow" >&2
    exit 1
  fi
  # The directory appears whole or not at all, also when two runs overlap.
  scratch=$(mktemp -d "$PWD/bin/unpacking-XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  git archive --prefix="release-$release/" "$release" | tar -x -C "$scratch"
  mv "$scratch/release-$release" bin/ || [ -d "$directory" ]
fi

for program in "$@"; do
  package=./cmd/$program
  if [ "$program" = manager ]; then
    package=./cmd
  fi
  # Leaving out debug information halves the time to link.
  CGO_ENABLED=0 go build -C "$directory" -buildvcs=false -ldflags='-s -w' -o "bin/$program" "$package" >&2
done
echo "$directory"
