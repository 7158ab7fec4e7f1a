// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package compat_test

import (
	"cmp"
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("A CRD of tailscale.com", Serial, fixture.Long, func() {
	const crd = "crd/proxyclasses.tailscale.com"
	var original *compatv1alpha1.ProxyClass
	var twin *proxyv1alpha1.ProxyClass

	kubectl := func(args ...string) {
		GinkgoHelper()
		_, stderr, err := env.Kubectl("", args...)
		Expect(err).NotTo(HaveOccurred(), stderr)
	}
	uninstall := func() {
		GinkgoHelper()
		kubectl("delete", crd, "--timeout=40s")
	}
	install := func(ctx context.Context) {
		GinkgoHelper()
		kubectl("apply", "--server-side", "--force-conflicts", "-f", "config/components/upstream-api/crd/tailscale.com_proxyclasses.yaml")
		Eventually(func() error { return env.Client.Create(ctx, original.DeepCopy(), client.DryRunAll) }).
			Should(Or(Succeed(), MatchError(apierrors.IsAlreadyExists, "IsAlreadyExists")))
	}
	reset := func() {
		named := metav1.ObjectMeta{Name: env.Namespace}
		original, twin = &compatv1alpha1.ProxyClass{ObjectMeta: named}, &proxyv1alpha1.ProxyClass{ObjectMeta: named}
	}
	pair := func() {
		GinkgoHelper()
		reset()
		env.Create(original)
		env.AwaitReady(twin)
		env.AwaitReady(original)
	}

	BeforeEach(func() {
		reset()
		// Other specs need the CRD, with the labels that kustomize gives it.
		labels, _, err := env.Kubectl("", "get", crd, "-o", "jsonpath={.metadata.labels}")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func(ctx SpecContext) {
			reset()
			install(ctx)
			kubectl("patch", crd, "--type=merge", "-p", `{"metadata":{"labels":`+cmp.Or(labels, "{}")+`}}`)
		})
	})

	It("is mirrored if it is installed after the manager has started", func(ctx SpecContext) {
		env.WhileManagerIsDown(uninstall)
		native := &proxyv1alpha1.ProxyClass{ObjectMeta: metav1.ObjectMeta{Name: env.Namespace + "-native"}}
		env.Create(native)
		env.AwaitReady(native) // The controllers run.

		install(ctx)
		pair()
	})

	It("takes the twins along when it is deleted, and is mirrored again when it returns", func(ctx SpecContext) {
		pair()
		uninstall()
		env.AwaitGone(twin)

		reset()
		install(ctx)
		pair()
		edited := fixture.WithImage("tailscale/tailscale:v1.102.2")
		env.Edit(original, func() { original.Spec = edited })
		Eventually(env.Object(twin)).Should(HaveField("Spec", edited))
	})

	It("leaves a twin alone while it is missing, and lets a user delete the twin", func() {
		pair()
		env.WhileManagerIsDown(func() {
			env.Edit(original, func() { original.Finalizers = nil })
			uninstall()
		})
		env.Edit(twin, func() { twin.Spec = fixture.WithImage("tailscale/tailscale:v1.102.2") })
		env.AwaitReady(twin)
		Consistently(env.Object(twin)).ShouldNot(HaveField("Annotations", HaveKey(meta.AnnotationOrphanedSince)))

		env.Delete(twin)
		env.AwaitGone(twin)
	})
})
