// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package rig

import (
	"context"
	"fmt"
	"io"
	"strings"
)

// Diagnose writes what helps to explain a failure: objects, Events, logs, and the tailnet as the laptop sees it.
func (n *Namespace) Diagnose(ctx context.Context, w io.Writer) {
	for _, args := range [][]string{
		{"-n", n.Name, "get", "pods,services,ingresses,tailscale", "-o", "wide"},
		{"-n", n.Name, "events"},
		{"-n", ProxyNamespace, "get", "statefulsets,pods,services,secrets", "-o", "wide"},
		{"-n", ProxyNamespace, "logs", "-l", "tailscale.com/managed", "--prefix", "--tail=20", "--ignore-errors"},
		{"-n", OperatorNamespace, "logs", "deployment/" + OperatorDeployment, "--tail=40"},
	} {
		output, _ := n.rig.Kubectl(ctx, "", args...) // A failure shows in the output.
		fmt.Fprintf(w, "\n$ kubectl %s\n%s%s", strings.Join(args, " "), output.Stdout, output.Stderr)
	}
	status, _ := n.rig.Sandbox.Laptop().Command(ctx, "tailscale", "status").CombinedOutput()
	fmt.Fprintf(w, "\nlaptop$ tailscale status\n%s\nThe sandbox's own logs are in bin/sandbox-logs.\n", status)
}
