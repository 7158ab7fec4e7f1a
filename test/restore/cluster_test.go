// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package restore

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var _ = Describe("A restore into another cluster", func() {
	It("does no harm to an original that runs, and takes over from one that has stopped", fixture.Long, func() {
		production := env.SecondCluster("--cluster-id=production")
		in := install(production)
		env.Create(env.Service("web", nil))
		untouched := func() faketailnet.Snapshot {
			snapshot := env.Tailnet.Snapshot()
			for i := range snapshot.Devices {
				snapshot.Devices[i].LastSeen = time.Time{}
			}
			return snapshot
		}
		before := untouched()
		drill := func() []client.Object {
			GinkgoHelper()
			env.Restore(in.secrets...)
			owners := env.Restore(in.owners...)
			for _, owner := range owners {
				env.AwaitEvent(owner, meta.ReasonInUseElsewhere)
			}
			env.AwaitNotReady(owners[0], meta.ReasonInUseElsewhere, "cluster production, whose devices are online")
			Expect(env.Object(ledger())()).NotTo(HaveField("Data", ContainElement(ContainSubstring(in.fleets[1].Devices()[0].ID))))
			var sets appsv1.StatefulSetList
			Expect(env.Client.List(context.Background(), &sets, client.InNamespace(testenv.ProxyNamespace))).To(Succeed())
			Expect(sets.Items).To(BeEmpty())
			return owners
		}
		tearDown := func(owners []client.Object) {
			GinkgoHelper()
			for _, owner := range owners {
				env.Delete(owner)
			}
			for _, owner := range owners {
				env.AwaitGone(owner)
			}
			env.ForceDelete(ofType(in.secrets, "certs")...)
			awaitSweeps(env.Tailnet)
			Expect(untouched()).To(Equal(before))
		}

		By("installing the operator with production's --cluster-id, long before any restore")
		restart := func(flags ...string) {
			Expect(env.StopManager()).To(Succeed())
			Expect(env.StartManager(flags...)).To(Succeed())
		}
		env.WhileManagerIsDown(func() { env.Delete(ledger()) })
		env.RestartManagerWith("--cluster-id=production", "--orphan-grace=0")
		awaitSweeps(env.Tailnet)
		Expect(untouched()).To(Equal(before))

		By("holding a drill, and deleting it")
		restart()
		tearDown(drill())

		By("holding one that has the same --cluster-id, and an impatient grace")
		restart("--cluster-id=production")
		tearDown(drill())
		restart("--cluster-id=production", "--orphan-grace=0")
		awaitSweeps(env.Tailnet)
		Expect(untouched()).To(Equal(before))

		By("stopping a StatefulSet that was restored too")
		restart("--cluster-id=recovery")
		owners := drill()
		set := env.Restore(fixture.Stripped(in.fleets[1].StatefulSet()))[0]
		env.AwaitGone(set)

		By("cutting production's power")
		production.LosePower()
		env.AwaitNotReady(owners[0], meta.ReasonInUseElsewhere, "in a moment")
		for _, device := range env.Tailnet.Devices() {
			Expect(env.Tailnet.SetLastSeen(device.ID, time.Now().Add(-time.Minute))).To(Succeed())
		}
		in.expectBack(owners, 0)
		Expect(env.Tailnet.Services()).To(HaveEach(
			HaveField("Annotations", HaveKeyWithValue("tailscale.com/owner-references", `{"ownerRefs":[{"operatorID":"recovery"}]}`))))
	})

	It("waits for an admin's word if the original ran on beside it", func() {
		svc, fleet, device := exposed("web")
		saved := env.Saved(append(fleet.Secrets(), svc)...)
		env.WhileManagerIsDown(func() {
			env.ForceDelete(svc)
			fleet.Wipe()
		})
		for _, secret := range saved[:2] {
			metav1.SetMetaDataAnnotation(&secret.(*corev1.Secret).ObjectMeta, "proxy.tailscale.com/origin", `{"clusterID": "blue", "clusterUID": "1234"}`)
		}
		// The clock cannot be moved, so the original's end is.
		Expect(env.Tailnet.SetLastSeen(device.ID, time.Now().Add(10*time.Minute))).To(Succeed())
		restored := env.Restore(saved...)[2]
		env.AwaitNotReady(restored, meta.ReasonInUseElsewhere, "may come back", "configmap tailnet-operator-devices proxy.tailscale.com/take-over-from=1234")
		env.Annotate(ledger(), "proxy.tailscale.com/take-over-from", "1234")
		env.AwaitNotReady(restored, meta.ReasonInUseElsewhere, "in a moment")
		Expect(env.Tailnet.SetLastSeen(device.ID, time.Now().Add(-time.Minute))).To(Succeed())
		env.AwaitReady(restored, device.Addresses[0].String())
		Expect(env.Object(ledger())()).NotTo(HaveField("Annotations", HaveKey("proxy.tailscale.com/take-over-from")))
	})
})
