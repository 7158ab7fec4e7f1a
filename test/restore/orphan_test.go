// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package restore

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var _ = Describe("Owners that vanish", func() {
	It("serve nothing, keep everything for new objects of their names, and lose it when the grace ends", func() {
		in := install(env)
		vanish := func() {
			env.ForceDelete(in.owners...) // The garbage collector deletes the generated TailscaleService.
		}
		env.WhileManagerIsDown(vanish)
		env.AwaitGone(in.generated.DeepCopyObject().(client.Object))
		for _, fleet := range in.fleets {
			fleet.AwaitStopped()
		}
		awaitSweeps(env.Tailnet)
		Expect(env.Tailnet.Services()).To(And(HaveLen(2), HaveEach(HaveField("RoutedTo", BeEmpty()))))
		Expect(identities()).To(Equal(in.identities))

		By("taking them back, from manifests that have never been in a cluster")
		for _, owner := range in.owners {
			delete(owner.GetAnnotations(), meta.AnnotationProvisionedUID)
		}
		in.expectBack(env.Restore(in.owners...), 1)

		By("counting the grace from the time on the Secrets, whoever is the leader")
		env.WhileManagerIsDown(vanish)
		state, config := in.fleets[1].Replica(0).State(), in.fleets[1].Replica(0).Config()
		Eventually(env.Object(state)).Should(HaveField("Annotations", HaveKey(meta.AnnotationOrphanedSince)))
		Eventually(env.Object(config)).Should(HaveField("Annotations", HaveKey(meta.AnnotationOrphanedSince)))
		// The two may be annotated in different seconds, and the later one counts.
		since := max(state.Annotations[meta.AnnotationOrphanedSince], config.Annotations[meta.AnnotationOrphanedSince])
		device := in.fleets[1].Devices()[0]
		env.RestartManagerWith("--orphan-grace=3s")
		for _, fleet := range in.fleets {
			fleet.AwaitReleased()
		}
		Eventually(env.Tailnet.Services).Should(BeEmpty())
		expectReported(state, device.ID, "its owner has been missing since "+since)
	})

	It("lose nothing to an object of the same name that asks for no proxy, until an uninstall", func() {
		svc, fleet, device := exposed("web")
		ts, plain := env.TailscaleService("api", env.Namespace), env.Service("web", nil)
		env.Create(env.IngressGroup(env.Namespace, 1).Object, ts)
		env.AwaitReady(ts)
		env.WhileManagerIsDown(func() {
			env.ForceDelete(svc, ts)
			env.Create(plain)
		})
		fleet.AwaitStopped()
		awaitSweeps(env.Tailnet)
		Expect(env.Tailnet.Devices()).To(containDevice(device))
		Expect(env.Object(plain)()).To(HaveField("Status", BeZero()))

		request := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.OperatorNamespace, Name: "tailnet-operator-drain"}}
		env.Create(request)
		Eventually(env.Object(request)).Should(HaveField("Data", HaveKeyWithValue("state", "done")))
		Expect(env.Tailnet.Devices()).NotTo(containDevice(device))
		Expect(env.Tailnet.Services()).To(BeEmpty())
	})
})

var _ = Describe("A device whose Secrets are lost", func() {
	It("hands its name to a successor, and gets it back when they are restored over the successor's", fixture.Long, func() {
		svc, fleet, device := exposed("web")
		saved := env.Saved(fleet.Secrets()...)
		env.WhileManagerIsDown(fleet.Wipe)
		Eventually(fleet.Devices).Should(HaveExactElements(HaveField("Name", HavePrefix(device.Name+"-lost-")), HaveField("Name", device.Name)))
		successor := fleet.Devices()[1]
		env.AwaitReady(svc, device.FQDN, successor.Addresses[0].String())

		for _, secret := range slices.Backward(saved) {
			current := secret.DeepCopyObject().(*corev1.Secret)
			env.Edit(current, func() { current.Annotations, current.Data = secret.GetAnnotations(), secret.(*corev1.Secret).Data })
		}
		env.AwaitReady(svc, device.FQDN, device.Addresses[0].String())

		By("deleting the other once the grace is over")
		env.RestartManagerWith("--orphan-grace=1s")
		Eventually(fleet.Devices).Should(ConsistOf(And(HaveField("ID", device.ID), HaveField("Name", device.Name))))
		expectReported(ledger(), successor.ID, "no replica has held it since")
		Expect(fleet.Keys(faketailnet.KeyUsed)).To(HaveLen(2))
	})
})
