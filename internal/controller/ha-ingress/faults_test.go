// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	discoveryv1 "k8s.io/api/discovery/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("A TailscaleService", Label("faults"), func() {
	It("costs no write when its endpoints are listed in another order", func() {
		endpoints := readyEndpoints("web")
		endpoints.Endpoints = append(endpoints.Endpoints, discoveryv1.Endpoint{Addresses: []string{"192.0.2.2"}})
		env.Create(endpoints, env.IngressGroup(env.Namespace, 1).Object)
		serve(newPassthrough("dns", "web"))
		Expect(env.WritesDuring(func() { env.Edit(endpoints, func() { slices.Reverse(endpoints.Endpoints) }) })).To(BeEmpty())
	})

	It("is not taken to have left the tailnet because a list is wrongly empty", func() {
		startGroup(1)
		ts := serve(newService("shop", http80()))
		lift := inject(faketailnet.Fault{Route: faketailnet.RouteListServices, Empty: true})
		env.Delete(ts)
		env.AwaitNotReady(ts, meta.ReasonTailnetUnavailable, "lists no Tailscale Services")
		lift()
		env.AwaitGone(ts)
		Expect(onTailnet("shop")()).To(BeZero())
	})

	It("is refused at once past its limits of listeners and routes", fixture.Long, func() {
		ports, routes := newService("ports"), newService("routes", listener{Port: 80, Protocol: haingressv1alpha1.ProtocolHTTP})
		for port := range int32(256) {
			ports.Spec.Listeners = append(ports.Spec.Listeners, listen(haingressv1alpha1.ProtocolTCP, 1000+port))
		}
		routes.Spec.Listeners[0].Routes = slices.Repeat([]haingressv1alpha1.Route{{Backend: backend("web")}}, 2048)
		env.Create(env.IngressGroup(env.Namespace, 1).Object, ports, routes)
		env.AwaitServing(ports, routes)

		Expect(env.TryEdit(ports, func() { ports.Spec.Listeners = append(ports.Spec.Listeners, http80()) })).To(MatchError(ContainSubstring("at most 256 items")))
		Expect(env.TryEdit(routes, func() {
			routes.Spec.Listeners[0].Routes = append(routes.Spec.Listeners[0].Routes, haingressv1alpha1.Route{Backend: backend("web")})
		})).To(MatchError(ContainSubstring("at most 2048 items")))
	})
})
