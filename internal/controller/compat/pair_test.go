// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package compat_test

import (
	"encoding/json"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

// kubectlWith runs kubectl on the manifest of obj.
func kubectlWith(obj client.Object, args ...string) {
	GinkgoHelper()
	gvk, err := env.Client.GroupVersionKindFor(obj)
	Expect(err).NotTo(HaveOccurred())
	obj = obj.DeepCopyObject().(client.Object)
	obj.GetObjectKind().SetGroupVersionKind(gvk)
	manifest, err := json.Marshal(obj)
	Expect(err).NotTo(HaveOccurred())
	_, stderr, err := env.Kubectl(string(manifest), append(args, "-f", "-")...)
	Expect(err).NotTo(HaveOccurred(), stderr)
}

var _ = Describe("A mirrored pair", func() {
	var original *compatv1alpha1.ProxyClass
	var twin *proxyv1alpha1.ProxyClass
	var named metav1.ObjectMeta
	before, after := fixture.WithImage("tailscale/tailscale:v1.102.1"), fixture.WithImage("tailscale/tailscale:v1.102.2")
	alive := HaveField("DeletionTimestamp", BeNil())
	pair := func() {
		GinkgoHelper()
		env.Create(original)
		env.AwaitReady(original)
		env.AwaitReady(twin)
	}
	vanish := func() {
		GinkgoHelper()
		env.WhileManagerIsDown(func() {
			env.Edit(original, func() { original.Finalizers = nil })
			env.Delete(original)
		})
		Eventually(env.Object(twin)).Should(And(alive, HaveField("Annotations", HaveKey(meta.AnnotationOrphanedSince))))
	}

	BeforeEach(func() {
		named = metav1.ObjectMeta{Name: env.Namespace}
		original, twin = &compatv1alpha1.ProxyClass{ObjectMeta: named, Spec: before}, &proxyv1alpha1.ProxyClass{ObjectMeta: named}
	})

	DescribeTable("survives `kubectl replace --force` on the twin", func(exported bool) {
		original.Labels, original.Annotations = map[string]string{"team": "shop"}, fixture.Annotations{"note": "mine"}
		pair()
		replacement := &proxyv1alpha1.ProxyClass{ObjectMeta: named, Spec: after}
		if exported {
			replacement.ObjectMeta = twin.ObjectMeta
		}
		kubectlWith(replacement, "replace", "--force")

		Eventually(env.Object(original)).Should(And(alive, HaveField("Spec", after)))
		env.AwaitReady(original)
		Expect(original.Labels).To(HaveKeyWithValue("team", "shop"))
		Expect(original.Annotations).To(HaveKeyWithValue("note", "mine"))
		Expect(env.Object(twin)()).To(And(alive, HaveField("Spec", after)))

		env.Delete(twin)
		env.AwaitGone(original)
		env.AwaitGone(twin)
	}, Entry("with a manifest of its own", false), Entry("with the mirror's label and annotations", true))

	It("survives `kubectl replace --force` on a twin with proxies", func() {
		native := fixture.Connector(env.Namespace, "10.0.0.0/8")
		mirrored := &compatv1alpha1.Connector{ObjectMeta: named, Spec: native.Spec}
		env.Create(mirrored)
		env.AwaitReady(mirrored)
		Expect(env.Refresh(native)).To(Succeed())
		env.Annotate(native, meta.AnnotationProvisionedUID, string(native.UID))
		replaced := string(native.UID)
		native.Spec = fixture.Connector("", "192.168.0.0/16").Spec
		kubectlWith(native, "replace", "--force")

		Eventually(env.Object(mirrored)).Should(And(alive, HaveField("Spec.SubnetRouter", Equal(native.Spec.SubnetRouter))))
		env.AwaitReady(mirrored)
		Expect(env.FleetOf(native).Devices()).To(HaveLen(1))
		Expect(env.Object(native)()).To(HaveField("Annotations", Not(ContainElement(replaced))), "it would wait for Secrets that were deleted")
	})

	It("is whole again when the original is applied right after the twin was deleted", func() {
		pair()
		kubectlWith(twin, "delete")
		kubectlWith(&compatv1alpha1.ProxyClass{ObjectMeta: named, Spec: after}, "apply")
		Eventually(env.Object(twin)).Should(And(alive, HaveField("Spec", after)))
		env.AwaitReady(original)
	})

	It("keeps both sides until a deleted twin is cleaned up, and then the twin until the original is gone", func() {
		original.Finalizers = []string{"example.com/hold"}
		pair()
		env.Edit(twin, func() { twin.Finalizers = append(twin.Finalizers, "example.com/hold") })
		env.Delete(twin)
		Eventually(env.Object(original)).ShouldNot(alive)
		env.AwaitQuiet()
		Expect(env.Object(original)()).To(HaveField("Finalizers", ContainElement(compatv1alpha1.Finalizer)))

		env.Edit(twin, func() { twin.Finalizers = twin.Finalizers[:len(twin.Finalizers)-1] })
		Eventually(env.Object(original)).Should(HaveField("Finalizers", ConsistOf("example.com/hold")))
		Expect(env.Refresh(twin)).To(Succeed())
		env.Edit(original, func() { original.Finalizers = nil })
		env.AwaitGone(twin)
	})

	It("keeps the twin of an original that vanished, for the next original of that name", func() {
		pair()
		uid := twin.UID
		vanish()
		Eventually(env.ManagerLog).Should(ContainSubstring("Keeping a twin whose original vanished"))

		original = &compatv1alpha1.ProxyClass{ObjectMeta: named, Spec: after}
		pair()
		Expect(twin).To(And(HaveField("UID", uid), HaveField("Spec", after), HaveField("Annotations", Not(HaveKey(meta.AnnotationOrphanedSince)))))
	})

	It("deletes the twin of an original that vanished once --orphan-grace has passed", func() {
		pair()
		vanish()
		since, err := time.Parse(time.RFC3339, twin.Annotations[meta.AnnotationOrphanedSince])
		Expect(err).NotTo(HaveOccurred())
		env.RestartManagerWith("--orphan-grace=3s")
		env.AwaitGone(twin)
		Expect(time.Since(since)).To(BeNumerically(">=", 3*time.Second))
	})

	DescribeTable("carries what a restore needs to a new twin, and back to the original", func(key, restored, later string) {
		original.Annotations = fixture.Annotations{key: restored}
		pair()
		Expect(twin.Annotations).To(HaveKeyWithValue(key, restored))
		env.Annotate(twin, key, later)
		Eventually(env.Object(original)).Should(HaveField("Annotations", HaveKeyWithValue(key, later)))
		Expect(env.WritesDuring(func() { env.Annotate(original, "note", "mine") })).To(BeEmpty())
	},
		Entry("the provisioned UID", meta.AnnotationProvisionedUID, "first", "second"),
		Entry("the nameserver's IP", dnsv1alpha1.AnnotationNameserverIP, "10.96.0.53", "10.96.0.54"),
	)
})
