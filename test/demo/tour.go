// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/samples"
)

// tour is the part of the demo that is the same with real and simulated proxies.
type tour struct {
	// label starts every heading.
	label   string
	client  client.Reader
	kubectl func(ctx context.Context, args ...string) (stdout string, err error)
	// applied, if set, runs once the samples exist.
	applied func(context.Context) error
	// noDeployments is set if nothing runs the Pods of Deployments.
	noDeployments bool
}

func (t tour) step(heading string) { fmt.Printf("\n==> %s%s\n", t.label, heading) }

// show runs kubectl as if it had been typed.
func (t tour) show(ctx context.Context, args ...string) error {
	fmt.Println("$ kubectl", strings.Join(args, " "))
	stdout, err := t.kubectl(ctx, args...)
	fmt.Print(stdout)
	return err
}

// applySamples returns the samples once all are ready.
func (t tour) applySamples(ctx context.Context) ([]samples.Sample, error) {
	manifests, err := t.kubectl(ctx, "kustomize", samples.Directory)
	if err != nil {
		return nil, err
	}
	all, err := samples.Parse(manifests, metav1.NamespaceDefault)
	if err != nil {
		return nil, err
	}
	t.step("Applying the samples")
	if err := t.show(ctx, "apply", "-k", samples.Directory); err != nil {
		return nil, err
	}
	if t.applied != nil {
		if err := t.applied(ctx); err != nil {
			return nil, err
		}
	}

	t.step("Waiting for them to be ready")
	for _, sample := range all {
		if sample.DNSConfig != "" && t.noDeployments {
			fmt.Println(sample, "will not be ready: its nameserver is not simulated")
			continue
		}
		if err := rig.Await(ctx, func(ctx context.Context) error { return sample.Ready(ctx, t.client) }); err != nil {
			return nil, err
		}
		fmt.Println(sample, "is ready")
	}

	t.step("What the operator made of them")
	for _, kinds := range []string{"services,ingresses", "proxygroups,tailscaleservices", "connectors,proxygrouppolicies,dnsconfigs"} {
		if err := t.show(ctx, "get", kinds); err != nil {
			return nil, err
		}
	}
	return all, t.show(ctx, "-n", rig.ProxyNamespace, "get", "pods")
}
