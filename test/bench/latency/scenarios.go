// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

const (
	// kubeletPeriod is the longest that kubelet leaves between two refreshes of a Pod's volumes.
	kubeletPeriod = 90 * time.Second
	// crowd is how many Ingresses the busy group serves before the clock starts.
	crowd = 200
	// mostGroups is how many two-replica groups the node can schedule, on 2 cores.
	mostGroups = 7
)

// scenario is one kind of object to apply, again and again.
type scenario struct {
	name string
	// target is the limit for this operator's median.
	target time.Duration
	// ratio is the target for the peer's median over ours. Without one, the peer does not run the scenario.
	ratio float64
	// prepare sets up, in a fresh namespace, what is running before the clock starts.
	prepare func(ctx context.Context, cluster *rig.Rig, ns *rig.Namespace) error
	// manifest returns the YAML of an object called name. request returns a request that succeeds
	// once that object works.
	manifest func(name string) string
	request  func(cluster *rig.Rig, ns *rig.Namespace, name string) rig.Request
	// startAfter, if set, holds the clock back until it returns.
	startAfter func(ctx context.Context, cluster *rig.Rig, object client.ObjectKey) error
	// settled, if set, holds the next apply back until the object has answered and this check passes.
	settled func(ctx context.Context, cluster *rig.Rig, object client.ObjectKey) error
}

// round is the scenarios that run at the same time, each with proxies of its own.
type round struct {
	// window is the time over which the applies are spread.
	window    time.Duration
	scenarios []scenario
	// mostApplies, if set, limits the applies of each scenario.
	mostApplies int
}

// rounds returns the scenarios that are wanted, in the order they run.
func rounds(wanted func(scenario) bool) []round {
	var chosen []round
	for _, r := range []round{
		{window: kubeletPeriod, scenarios: []scenario{
			{
				name: "Ingress, HTTPS", target: 2 * time.Second, ratio: 20,
				prepare: ingressGroup, manifest: httpsIngress, request: fromLaptop("https"),
			},
			{
				name: "Ingress, HTTP endpoint", target: time.Second, ratio: 20,
				prepare: ingressGroup, manifest: httpIngress, request: fromLaptop("http"),
			},
			egressScenario(),
		}},
		{mostApplies: mostGroups, scenarios: []scenario{apiServerScenario()}},
		{window: 30 * time.Second, scenarios: []scenario{{
			name: "TailscaleService, HTTP", target: 2 * time.Second,
			prepare: ingressGroup, manifest: rig.HTTPService, request: fromLaptop("http"),
		}}},
		{window: 45 * time.Second, scenarios: []scenario{dnsScenario()}},
		{window: kubeletPeriod, scenarios: []scenario{{
			name: fmt.Sprintf("Ingress, HTTPS, beside %d", crowd), target: 3 * time.Second,
			prepare: busyGroup, manifest: httpsIngress, request: fromLaptop("https"),
		}}},
	} {
		if r.scenarios = slices.DeleteFunc(r.scenarios, func(s scenario) bool { return !wanted(s) }); len(r.scenarios) > 0 {
			chosen = append(chosen, r)
		}
	}
	return chosen
}

func httpsIngress(name string) string { return rig.UpstreamIngress(name, false) }

func httpIngress(name string) string { return rig.UpstreamIngress(name, true) }

func ingressGroup(ctx context.Context, _ *rig.Rig, ns *rig.Namespace) error {
	if _, err := ns.Apply(ctx, rig.UpstreamGroup("ingress"), rig.Echo("web")); err != nil {
		return err
	}
	return rig.Await(ctx, func(ctx context.Context) error {
		if err := ns.UpstreamGroupReady(ctx); err != nil {
			return err
		}
		_, err := ns.FetchFrom(ctx, "web", "http://web."+ns.Name+".svc.cluster.local")
		return err
	})
}

// busyGroup is ingressGroup with a crowd of Ingresses on it, every one of which has answered over HTTPS.
func busyGroup(ctx context.Context, cluster *rig.Rig, ns *rig.Namespace) error {
	if err := ingressGroup(ctx, cluster, ns); err != nil {
		return err
	}
	var names, manifests []string
	for i := range crowd {
		name := fmt.Sprint("earlier-", i)
		names, manifests = append(names, name), append(manifests, httpsIngress(name))
	}
	if _, err := ns.Apply(ctx, manifests...); err != nil {
		return err
	}
	for _, name := range names {
		if err := firstSuccess(ctx, fromLaptop("https")(cluster, ns, name)); err != nil {
			return fmt.Errorf("%s never answered: %w", name, err)
		}
	}
	return nil
}

func fromLaptop(scheme string) func(*rig.Rig, *rig.Namespace, string) rig.Request {
	return func(cluster *rig.Rig, ns *rig.Namespace, name string) rig.Request {
		return cluster.Get(scheme + "://" + ns.FQDN(name))
	}
}
