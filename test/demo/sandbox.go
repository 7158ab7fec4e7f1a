// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/samples"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
)

const sandboxCommand = "bin/sandbox"

// inSandbox runs the demo with real proxies. If the sandbox was already running it is left running, and only the
// samples are deleted.
func inSandbox(ctx context.Context) (err error) {
	var t tour
	cleanUp := func(what string, do func(context.Context) error) {
		t.step("Cleaning up: " + what)
		err = errors.Join(err, do(context.WithoutCancel(ctx)))
	}
	_, notUp := sandbox.Open()
	if notUp != nil {
		defer cleanUp("stopping the sandbox", func(ctx context.Context) error { return runSandbox(ctx, "down") })
	}
	t.step("Starting a Kubernetes cluster and a tailnet on this host, and installing the operator")
	if err := runSandbox(ctx, "up"); err != nil {
		return err
	}
	cluster, err := rig.Open("a")
	if err != nil {
		return err
	}
	t.client = cluster.Client
	t.kubectl = func(ctx context.Context, args ...string) (string, error) {
		output, err := cluster.Kubectl(ctx, "", args...)
		return output.Stdout, err
	}
	if notUp == nil {
		defer cleanUp("removing the samples; the sandbox was already up, and stays up", func(ctx context.Context) error {
			return t.show(ctx, "delete", "-k", samples.Directory, "--ignore-not-found", "--timeout", rig.Timeout.String())
		})
	}

	all, err := t.applySamples(ctx)
	if err != nil {
		return err
	}
	t.step("The tailnet, as seen from a laptop outside the cluster")
	if err := onLaptop(ctx, cluster, "tailscale", "status"); err != nil {
		return err
	}
	t.step("Fetching each page from the laptop, over WireGuard")
	if err := fetchPages(ctx, cluster, all); err != nil {
		return err
	}
	return t.showGateway(ctx, cluster)
}

func fetchPages(ctx context.Context, cluster *rig.Rig, all []samples.Sample) error {
	for _, sample := range all {
		if sample.URL == "" {
			continue
		}
		fmt.Printf("GET %s (%s)\n", sample.URL, sample)
		var page string
		// The web server may be slower to start than its proxies.
		if err := rig.Await(ctx, func(ctx context.Context) (err error) {
			page, err = cluster.Page(ctx, sample.URL)
			return err
		}); err != nil {
			return err
		}
		fmt.Println("   ", strings.TrimSpace(page))
	}
	return nil
}

func onLaptop(ctx context.Context, cluster *rig.Rig, name string, args ...string) error {
	fmt.Println("laptop$", name, strings.Join(args, " "))
	return runAloud(cluster.Sandbox.Laptop().Command(ctx, name, args...))
}

func runSandbox(ctx context.Context, command string) error {
	fmt.Println("$", sandboxCommand, command)
	cmd := exec.CommandContext(ctx, sandboxCommand, command)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // Lets it end its own children.
	return runAloud(cmd)
}

func runAloud(cmd *exec.Cmd) error {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	return nil
}
