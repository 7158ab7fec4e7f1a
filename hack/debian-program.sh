#!/usr/bin/env bash
# Takes one program out of a Debian package, without installing the package or touching the host's package lists.
# Usage: hack/debian-program.sh PACKAGE OUTPUT
set -euo pipefail

usage='usage: hack/debian-program.sh PACKAGE OUTPUT'
package=${1:?$usage}
output=${2:?$usage}
if ! command -v apt-get >/dev/null; then
  echo "apt-get is needed to fetch $(basename "$output"); or put a build of your own at $output." >&2
  exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$(dirname "$output")"
apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o APT::Sandbox::User=root)
(cd "$work" && "${apt[@]}" update && "${apt[@]}" download "$package" && dpkg-deb -x ./*.deb root)
cp "$work/root/usr/bin/$(basename "$output")" "$output"
