// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tools

import (
	"context"
	"os/exec"

	"github.com/tailnet-operator/tailnet-operator/test/sandbox/internal/layout"
)

const kubernetesVersion = "1.34.3"

// CNIDir is where a machine sees the CNI plugins.
const CNIDir = layout.ToolsMount + "/conda-forge/lib/cni"

var conda = source{
	name: "conda-forge",
	packages: []string{
		"kubernetes-server=" + kubernetesVersion,
		"kubernetes-node=" + kubernetesVersion,
		"kubernetes-client=" + kubernetesVersion,
		"etcd=3.4", "runc=1.4", "coredns=1.8", "cni-plugins=1.3", "kubernetes-helm=4",
	},
	needs: []string{"micromamba"},
	hint:  "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html",
	install: func(ctx context.Context, packages []string, dir, bin string) error {
		cmd := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge")
		cmd.Args = append(cmd.Args, packages...)
		if err := run(cmd); err != nil {
			return err
		}
		return link(dir, bin, "bin/etcd", "bin/kube-apiserver", "bin/kube-controller-manager", "bin/kube-scheduler",
			"bin/kubelet", "bin/kube-proxy", "bin/kubectl", "bin/runc", "bin/coredns", "bin/helm")
	},
}
