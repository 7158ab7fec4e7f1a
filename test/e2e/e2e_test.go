// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

// Package e2e shows the operator at work with real traffic. It needs a running sandbox: see docs/sandbox.md.
//
// Containers run side by side. One is Serial if it replaces the operator or the cluster, uses fixed names, or counts lost
// requests, which a busy host would add to.
package e2e

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

var (
	cluster *rig.Rig
	// ns is the namespace of the running container of specs.
	ns *rig.Namespace
	// baseline is the footprint from before the suite. Only the first process has it, and that runs the Serial specs.
	baseline rig.Footprint
)

// long marks specs that `make test-e2e` runs only with LONG=true.
var long = Label("long")

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(rig.Timeout)
	SetDefaultEventuallyPollingInterval(rig.PollInterval)
	EnforceDefaultTimeoutsWhenUsingContexts()
	logf.SetLogger(GinkgoLogr)
	RunSpecs(t, "End to end")
}

var _ = SynchronizedBeforeSuite(func(ctx context.Context) {
	baseline = must(must(rig.Open("a")).Footprint(ctx))
}, func() {
	cluster = must(rig.Open("a"))
})

var _ = SynchronizedAfterSuite(func() {}, expectNoLeftovers)

// expectNoLeftovers checks the whole tailnet and the whole of the proxies' namespace, so no other spec may be running.
func expectNoLeftovers(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, cluster.AddedSince).WithArguments(baseline).Should(BeEmpty(), "left by the specs that ran before")
}

var _ = JustAfterEach(func(ctx context.Context) {
	if CurrentSpecReport().Failed() && ns != nil {
		ns.Diagnose(ctx, GinkgoWriter)
	}
})

// useNamespace sets ns for an Ordered container, from its BeforeAll. After the last spec, what was applied is
// deleted, and must leave nothing on the tailnet or in the proxies' namespace.
func useNamespace(ctx context.Context, prefix string) {
	GinkgoHelper()
	if CurrentSpecReport().IsSerial {
		expectNoLeftovers(ctx)
	}
	ns = must(cluster.NewNamespace(ctx, prefix))
	DeferCleanup(func(ctx context.Context) {
		defer func() { ns = nil }()
		Expect(ns.Delete(ctx)).To(Succeed())
		Eventually(ctx, added).Should(BeEmpty())
	})
}

// added returns what the running container has added to the tailnet and the proxies' namespace.
func added(ctx context.Context) ([]string, error) {
	if CurrentSpecReport().IsSerial {
		return cluster.AddedSince(ctx, baseline)
	}
	return ns.Footprint(ctx)
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// readyService waits for a Service to be Ready, and returns it.
func readyService(ctx context.Context, name string) *corev1.Service {
	GinkgoHelper()
	svc := &corev1.Service{}
	Eventually(ctx, cluster.Ready).WithArguments(ns.Key(name), svc).Should(Succeed())
	return svc
}

// readyCondition returns the Ready condition of a Service.
func readyCondition(ctx context.Context, name string) (metav1.Condition, error) {
	return cluster.Condition(ctx, ns.Key(name), &corev1.Service{}, meta.ConditionReady)
}

// events returns the Events about the objects at key.
func events(ctx context.Context, key client.ObjectKey) ([]corev1.Event, error) {
	var list corev1.EventList
	err := cluster.Client.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingFields{"involvedObject.name": key.Name})
	return list.Items, err
}

func beAnsweredBy(pod string) types.GomegaMatcher { return HaveField("Pod", pod) }

// blame matches a condition or an Event that has a reason and names a culprit.
func blame(reason meta.Reason, culprit string) types.GomegaMatcher {
	return And(HaveField("Reason", string(reason)), HaveField("Message", ContainSubstring(culprit)))
}
