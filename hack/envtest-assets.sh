#!/usr/bin/env bash
# Prints a directory holding kube-apiserver, etcd and kubectl, installing them
# under bin/ on first use. Progress goes to standard error.
set -euo pipefail

kubernetes_version=1.34.3
setup_envtest=sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
store=$root/bin/envtest
assets=$store/$kubernetes_version

fail() {
	echo "envtest-assets: $*" >&2
	exit 1
}

complete() {
	[[ -x $1/kube-apiserver && -x $1/etcd && -x $1/kubectl ]]
}

# Each installer fills the directory $1 and sets $installed to where the programs are.
install_from_conda() {
	micromamba create --yes --quiet --prefix "$1/env" --override-channels --channel conda-forge \
		"kubernetes-server=$kubernetes_version" "kubernetes-client=$kubernetes_version" etcd >&2
	installed=$1/env/bin
}

install_from_release() {
	command -v go >/dev/null || fail "install Go or micromamba, or set KUBEBUILDER_ASSETS"
	GOBIN=$1 go install "$setup_envtest" >&2
	# envtest's archives are not published for every patch release.
	installed=$("$1/setup-envtest" use "${kubernetes_version%.*}.x" --bin-dir "$1" --print path)
}

discard() {
	# setup-envtest leaves its directories read-only.
	chmod -R u+w "$1" && rm -rf "$1"
}

if [[ -n ${KUBEBUILDER_ASSETS:-} ]]; then
	complete "$KUBEBUILDER_ASSETS" || fail "KUBEBUILDER_ASSETS=$KUBEBUILDER_ASSETS lacks kube-apiserver, etcd or kubectl"
	echo "$KUBEBUILDER_ASSETS"
	exit
fi

if ! complete "$assets"; then
	echo "Installing Kubernetes $kubernetes_version and etcd for envtest in bin/envtest" >&2
	mkdir -p "$store"
	# Each run installs into a directory of its own and publishes it with one symlink,
	# so an interrupted or concurrent run never exposes half an installation.
	work=$(mktemp -d "$store/install.XXXXXX")
	trap '[[ $(readlink "$assets") == "${work##*/}"/* ]] || discard "$work"' EXIT
	trap 'exit 130' INT TERM
	chmod a+rx "$work"

	if command -v micromamba >/dev/null; then
		install_from_conda "$work"
	else
		install_from_release "$work"
	fi
	complete "$installed" || fail "the installation lacks kube-apiserver, etcd or kubectl"
	complete "$assets" || ln -sfn "${installed#"$store"/}" "$assets"
fi
echo "$assets"
