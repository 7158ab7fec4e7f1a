// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package restore

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("A copy of a proxy's Secret", func() {
	It("is ignored with a warning, whatever its name, and outlives the original", func() {
		group, ingress := env.IngressGroup(env.Namespace, 1), env.Ingress("shop", fixture.Annotations{"tailscale.com/proxy-group": env.Namespace}, fixture.Prefix("/", "web"))
		env.Create(env.Service("web", nil), group.Object, ingress)
		env.AwaitServing(group.Object, ingress)
		replica, before := group.Replica(0), identities()
		var copies []client.Object
		save := func(original client.Object, name string) client.Object {
			saved := fixture.Stripped(original)
			saved.SetName(name)
			copies = append(copies, saved)
			return saved
		}
		save(replica.State(), replica.Name+"-20261226")
		save(replica.State(), replica.Name+"-backup")
		save(replica.State(), group.Name()+"-1")
		save(replica.Config(), replica.Name+"-config-old")
		delete(save(replica.State(), replica.Name+"-2").GetAnnotations(), "proxy.tailscale.com/origin")
		warned := len(copies)
		save(ofType(group.Secrets(), "certs")[0], "shop-certificate")
		env.Create(copies...)
		awaitSweeps(env.Tailnet)
		Expect(identities()).To(Equal(before))
		for _, saved := range copies[:warned] {
			env.AwaitEvent(group.Object, meta.ReasonSecretIgnored, saved.GetName()+`"`)
		}
		env.AwaitReady(group.Object)

		By("not becoming a replica's identity")
		group.Scale(2)
		env.AwaitNotReady(group.Object, meta.ReasonNameTaken, "is a copy of")
		Expect(identities()).To(Equal(before))

		env.Delete(ingress)
		env.Delete(group.Object)
		env.AwaitGone(group.Object)
		Eventually(group.Secrets).Should(HaveLen(len(copies)))
		for _, saved := range copies {
			Expect(env.Object(saved.DeepCopyObject().(client.Object))()).To(HaveField("ResourceVersion", saved.GetResourceVersion()))
		}
	})
})
