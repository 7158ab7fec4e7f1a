// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"net/netip"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

// patience is how long a request in a loop may take before it counts as lost.
const patience = 3 * time.Second

// underLoad runs disrupt while loops fetch from an Ingress and a LoadBalancer, and returns what became of each loop.
func underLoad(ctx context.Context, disrupt func()) []rig.Tally {
	GinkgoHelper()
	return whileRepeating(ctx, map[string]rig.Request{
		"Ingress": cluster.Get("https://" + ns.FQDN("site")), "LoadBalancer": cluster.Get("http://" + ns.FQDN("balanced")),
	}, disrupt)
}

// whileRepeating runs disrupt while a loop repeats each of requests, and returns what became of each loop.
func whileRepeating(ctx context.Context, requests map[string]rig.Request, disrupt func()) []rig.Tally {
	GinkgoHelper()
	var loops []*rig.Loop
	for name, request := range requests {
		loop := rig.StartLoop(ctx, patience, request)
		defer func() { AddReportEntry(name, loop.Stop()) }()
		loops = append(loops, loop)
	}
	// awaitFlow waits for a run of fresh answers in every loop.
	awaitFlow := func() (tallies []rig.Tally) {
		const run = 10
		for _, loop := range loops {
			enough := loop.Tally().Answered + run
			Eventually(ctx, loop.Tally).Should(And(HaveField("Answered", BeNumerically(">=", enough)), HaveField("Streak", BeNumerically(">=", run))))
			tallies = append(tallies, loop.Tally())
		}
		return tallies
	}
	awaitFlow()
	disrupt()
	return awaitFlow()
}

// surviveHandOvers matches loops that each lost no more than one request to each hand-over.
func surviveHandOvers(handOvers int) OmegaMatcher {
	return HaveEach(Satisfy(func(t rig.Tally) bool { return t.LongestOutage <= 1 && len(t.Lost) <= handOvers }))
}

// servingPod returns the replica that the Ingress's traffic goes through now.
func servingPod(ctx context.Context) corev1.Pod {
	GinkgoHelper()
	from := must(netip.ParseAddrPort(must(cluster.Fetch(ctx, "https://"+ns.FQDN("site"))).RemoteAddr)).Addr().String()
	var pod corev1.Pod
	Expect(cluster.ProxyPods(ctx, ns.Group())).To(ContainElement(HaveField("Status.PodIP", from), &pod))
	return pod
}

func groupAvailabilitySpecs() {
	devices := func(ctx context.Context) []string {
		var found []string
		Expect(added(ctx)).To(ContainElement(MatchRegexp(`^device %s-\d`, ns.Name), &found))
		return found
	}

	It("while it scales to five and back, which restarts nothing and leaves two devices", long, func(ctx context.Context) {
		restarts, footprint := must(cluster.Restarts(ctx, ns.Group())), must(added(ctx))
		Expect(underLoad(ctx, func() {
			must(ns.Kubectl(ctx, "scale", "proxygroup", ns.Name, "--replicas=5"))
			awaitReplicas(ctx, 5)
			Expect(devices(ctx)).To(HaveLen(5))
			must(ns.Kubectl(ctx, "scale", "proxygroup", ns.Name, "--replicas=2"))
			awaitReplicas(ctx, 2)
			Eventually(ctx, added).Should(Equal(footprint))
		})).To(HaveEach(HaveField("Lost", BeEmpty())))
		Expect(devices(ctx)).To(ConsistOf("device "+ns.FQDN("0"), "device "+ns.FQDN("1")))
		Expect(cluster.Restarts(ctx, ns.Group())).To(Equal(restarts))
	})

	It("through a rolling restart, but for the request in flight at each hand-over", func(ctx context.Context) {
		old, identities := must(cluster.Restarts(ctx, ns.Group())), devices(ctx)
		set := "statefulset/" + servingPod(ctx).OwnerReferences[0].Name
		Expect(underLoad(ctx, func() {
			must(cluster.Kubectl(ctx, "", "-n", rig.ProxyNamespace, "rollout", "restart", set))
			for uid := range old {
				Eventually(ctx, cluster.Restarts).WithArguments(ns.Group()).ShouldNot(HaveKey(uid))
			}
			awaitReplicas(ctx, 2)
		})).To(surviveHandOvers(len(old)))
		Expect(devices(ctx)).To(Equal(identities))
	})

	It("from the other replica when the one in use is killed", func(ctx context.Context) {
		victim := servingPod(ctx)
		Expect(underLoad(ctx, func() {
			Expect(cluster.Kill(ctx, &victim)).To(Succeed())
			Eventually(ctx, cluster.Restarts).WithArguments(ns.Group()).Should(HaveKeyWithValue(victim.UID, BeNumerically(">", 0)))
			awaitReplicas(ctx, 2)
		})).To(surviveHandOvers(1))
		Expect(servingPod(ctx).Name).NotTo(Equal(victim.Name))
	})
}
