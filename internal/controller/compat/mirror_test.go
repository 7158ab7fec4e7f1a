// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package compat_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("A ProxyClass of tailscale.com", func() {
	var original *compatv1alpha1.ProxyClass
	var twin *proxyv1alpha1.ProxyClass
	release := func(patch int) proxyv1alpha1.ProxyClassSpec {
		return fixture.WithImage(fmt.Sprintf("tailscale/tailscale:v1.102.%d", patch))
	}
	pair := func() {
		GinkgoHelper()
		env.Create(original)
		env.AwaitReady(original)
		env.AwaitReady(twin)
	}

	BeforeEach(func() {
		twin = env.ProxyClass(release(1))
		original = &compatv1alpha1.ProxyClass{ObjectMeta: twin.ObjectMeta, Spec: release(1)}
	})

	It("gets a twin with its spec but not its labels, and shows the twin's status", func() {
		original.Labels, original.Annotations = map[string]string{"app.kubernetes.io/instance": "shop"}, fixture.Annotations{"note": "mine"}
		pair()
		Expect(twin.Spec).To(Equal(release(1)))
		Expect(twin.Labels).NotTo(HaveKey("app.kubernetes.io/instance"))
		Expect(twin.Annotations).NotTo(HaveKey("note"))
		Expect(twin.OwnerReferences).To(BeEmpty())
		Expect(original.Status.Conditions).To(fixture.HaveCondition("ProxyClassReady", metav1.ConditionTrue, "ProxyClassValid"))
	})

	It("applies to a proxy", func() {
		svc := env.LoadBalancer("web", fixture.Annotations{"tailscale.com/proxy-class": original.Name})
		env.Create(original, svc)
		Expect(env.FleetOf(svc).Replica(0).Pod().Spec.Containers[0].Image).To(Equal("tailscale/tailscale:v1.102.1"))
	})

	It("shares an edit of either side with the other, and then goes quiet", func() {
		pair()
		env.Edit(original, func() { original.Spec = release(2) })
		Eventually(env.Object(twin)).Should(HaveField("Spec", release(2)))
		env.AwaitReady(original)

		env.Edit(twin, func() { twin.Spec = release(3) })
		Eventually(env.Object(original)).Should(HaveField("Spec", release(3)))
		env.AwaitReady(original)
		Expect(env.WritesDuring(func() { env.Annotate(original, "note", "mine") })).To(BeEmpty())
		Expect(env.Object(twin)()).To(HaveField("Spec", release(3)))
	})

	It("wins if both sides were edited", func() {
		pair()
		// A manager that is not the leader serves the webhooks, and mirrors nothing.
		lease := fixture.HeldLease()
		env.Create(lease)
		env.RestartManagerWith("--leader-elect")
		env.Edit(twin, func() { twin.Spec = release(2) })
		env.Edit(original, func() { original.Spec = release(3) })
		env.Edit(twin, func() { twin.Spec = release(4) })
		env.Delete(lease)

		Eventually(env.Object(twin)).Should(HaveField("Spec", release(3)))
		env.AwaitReady(original)
		Expect(original.Spec).To(Equal(release(3)))
		Expect(original.Status.ObservedGeneration).To(And(Equal(original.Generation), Not(Equal(twin.Generation))))
	})

	It("goes only after its twin has", func() {
		pair()
		env.Edit(twin, func() { twin.Finalizers = append(twin.Finalizers, "example.com/hold") })
		env.Delete(original)
		Eventually(env.Object(twin)).Should(HaveField("Finalizers", ConsistOf("example.com/hold")))
		Expect(twin.DeletionTimestamp).NotTo(BeNil())
		Expect(env.Refresh(original)).To(Succeed())

		env.Edit(twin, func() { twin.Finalizers = nil })
		env.AwaitGone(original)
	})

	It("is deleted with its twin", func() {
		pair()
		env.Delete(twin)
		env.AwaitGone(original)
		env.AwaitGone(twin)
	})

	It("never overwrites or deletes a native class of the same name, and takes the name once it is free", func() {
		native := env.ProxyClass(release(2))
		env.Create(native, original)
		env.AwaitNotReady(original, meta.ReasonNameTaken, native.Name)
		env.Delete(original)
		env.AwaitGone(original)
		Expect(env.Object(native)()).To(And(HaveField("Spec", release(2)), HaveField("DeletionTimestamp", BeNil())))

		original.ObjectMeta = metav1.ObjectMeta{Name: original.Name}
		env.Create(original)
		env.AwaitNotReady(original, meta.ReasonNameTaken)
		env.Delete(native)
		env.AwaitReady(original)
		Expect(env.Object(twin)()).To(HaveField("Spec", release(1)))
	})

	It("adopts a twin that was restored from a backup before it", func() {
		pair()
		restoredTwin, restored := twin.DeepCopy(), original.DeepCopy()
		env.Delete(original)
		env.AwaitGone(original)
		restoredTwin.ResourceVersion, restoredTwin.UID, restored.ResourceVersion, restored.UID = "", "", "", ""

		env.Create(restoredTwin)
		env.AwaitQuiet()
		Expect(env.Object(twin)()).To(HaveField("DeletionTimestamp", BeNil()))
		env.Create(restored)
		env.AwaitReady(restored)
		Expect(env.Object(twin)()).To(HaveField("UID", restoredTwin.UID))

		env.Delete(restored)
		env.AwaitGone(twin)
	})
})
