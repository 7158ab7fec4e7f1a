// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

// scenario is one kind of object to apply, again and again.
type scenario struct {
	name string
	// target is for the median.
	target time.Duration
	// prepare sets up, in a fresh namespace, what is running before the clock starts.
	prepare func(ctx context.Context, ns *rig.Namespace) error
	// manifest returns the YAML of an object called name, and request what succeeds once that works.
	manifest func(name string) string
	request  func(cluster *rig.Rig, ns *rig.Namespace, name string) rig.Request
	// startAfter, if set, holds the clock back until it returns.
	startAfter func(ctx context.Context, cluster *rig.Rig, object client.ObjectKey) error
}

func scenarios() []scenario {
	return []scenario{
		{
			name: "Ingress, HTTP endpoint", target: 2 * time.Second, prepare: ingressGroup, request: fromLaptop("http"),
			manifest: func(name string) string { return rig.GroupIngress(name, true) },
		},
		{
			name: "Ingress, HTTPS", target: 2 * time.Second, prepare: ingressGroup, request: fromLaptop("https"),
			manifest: func(name string) string { return rig.GroupIngress(name, false) },
		},
		{
			name: "TailscaleService, HTTP", target: 2 * time.Second, prepare: ingressGroup, request: fromLaptop("http"),
			manifest: rig.HTTPService,
		},
		dnsScenario(),
		egressScenario(),
	}
}

func ingressGroup(ctx context.Context, ns *rig.Namespace) error {
	if _, err := ns.Apply(ctx, rig.IngressGroup(""), rig.Echo("web")); err != nil {
		return err
	}
	return rig.Await(ctx, func(ctx context.Context) error {
		if err := ns.GroupReady(ctx, 2); err != nil {
			return err
		}
		_, err := ns.FetchFrom(ctx, "web", "http://web."+ns.Name+".svc.cluster.local")
		return err
	})
}

func fromLaptop(scheme string) func(*rig.Rig, *rig.Namespace, string) rig.Request {
	return func(cluster *rig.Rig, ns *rig.Namespace, name string) rig.Request {
		return cluster.Get(scheme + "://" + ns.FQDN(name))
	}
}
