// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway_test

import (
	"context"
	"fmt"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

// policiesOn returns those that the site's router has on the first rule of a route.
func policiesOn(s site, route *gatewayv1.HTTPRoute) (policies []*routetable.Policy) {
	table := s.router.Table()()
	for _, ref := range table[fixture.EntryName("HTTPRoute", route)].Route.Sites[0].Rules[0].Policies {
		policies = append(policies, table[ref.Name].Policy)
	}
	return policies
}

var _ = Describe("An AccessPolicy", func() {
	It("is Ready only once every router has it", func() {
		s := startSite()
		route, policy := env.HTTPRoute("web", s.gateway), env.AccessPolicy("ci", "HTTPRoute", "web")
		env.Create(route)
		Eventually(s.router.Table()).Should(HaveKey(fixture.EntryName("HTTPRoute", route)))

		resume := holdRouters()
		env.Create(policy)
		env.AwaitNotReady(policy, meta.ReasonConfigPending, "waiting for the routers")
		resume()
		env.AwaitReady(policy)
		Expect(policiesOn(s, route)).To(ConsistOf(HaveField("Tags", ConsistOf("tag:ci"))))
		Expect(policy.Status.Ancestors).To(ConsistOf(And(HaveField("AncestorRef.Name", "corp"), HaveField("Conditions", beAccepted()))))
	})

	It("never leaves open a route that is applied after it, even if its own watch is late", func() {
		s := startSite()
		var open atomic.Int32
		env.Routers.OnLoad(func(entry routetable.Entry) {
			if entry.Route != nil && len(entry.Route.Sites[0].Rules[0].Policies) == 0 {
				open.Add(1)
			}
		})
		DeferCleanup(func() { env.Routers.OnLoad(nil) })

		for i := range 3 {
			route := env.HTTPRoute(fmt.Sprint("web-", i), s.gateway)
			policyWatch.Lock()
			func() {
				defer policyWatch.Unlock()
				env.Create(env.AccessPolicy(route.Name, "HTTPRoute", route.Name), route)
				Eventually(s.router.Table()).Should(HaveKey(fixture.EntryName("HTTPRoute", route)))
			}()
		}
		Expect(open.Load()).To(BeZero())
	})

	It("is refused at apply if it is invalid, and refuses everyone if it got in while the operator was down", func(ctx context.Context) {
		s := startSite()
		route, policy := env.HTTPRoute("web", s.gateway), env.AccessPolicy("sre", "HTTPRoute", "web")
		policy.Spec.Allow = append(policy.Spec.Allow, haingressv1alpha1.Callers{Users: []string{"group:sre"}})
		Expect(env.Client.Create(ctx, policy.DeepCopy())).To(MatchError(ContainSubstring("grant the group a capability")))

		env.WhileManagerIsDown(func() { env.Create(policy, route) })
		env.AwaitNotReady(policy, meta.ReasonInvalid, "refuses everyone")
		Eventually(s.router.Table()).Should(HaveKey(fixture.EntryName("HTTPRoute", route)))
		Expect(policiesOn(s, route)).To(ConsistOf(&routetable.Policy{}))
	})

	It("says at apply and in its status when it cannot be enforced", func() {
		s := startSite()
		plain := env.Ingress("plain", nil, fixture.Prefix("/", "web"))
		plain.Spec.IngressClassName = nil
		env.Create(plain, env.HTTPRoute("web", s.gateway))
		onPlain, renamed := env.AccessPolicy("plain", "Ingress", plain.Name), env.AccessPolicy("renamed", "HTTPRoute", "web")
		renamed.Spec.TargetRefs[0].SectionName = "admin"
		Eventually(env.WarningsAtApply).WithArguments(onPlain).Should(ConsistOf(fixture.Mention("NOT protected", "IngressClass")))
		Eventually(env.WarningsAtApply).WithArguments(renamed).Should(ConsistOf(fixture.Mention(`"admin"`, "all of its traffic is refused")))

		env.Create(onPlain, renamed)
		env.AwaitNotReady(onPlain, haingressv1alpha1.ReasonNotEnforced)
		env.AwaitEvent(onPlain, haingressv1alpha1.ReasonNotEnforced)
		env.AwaitNotReady(renamed, "TargetNotFound")
		Expect(renamed.Status.Ancestors).To(ConsistOf(HaveField("Conditions", fixture.HaveCondition("Accepted", metav1.ConditionFalse, "TargetNotFound"))))
	})

	It("says so too in an install without Gateway API, as does a group with routers", func() {
		env.RestartManagerWith("--gateway-api=false")
		policy, group := env.AccessPolicy("ci", "HTTPRoute", "web"), env.RouterGroup(env.Namespace, 1)
		Expect(env.WarningsAtApply(policy)).To(ConsistOf(fixture.Mention("NOT protected", "gateway-api")))
		Expect(env.WarningsAtApply(group.Object)).To(ConsistOf(fixture.Mention("no new routes", "gateway-api")))
		env.Create(policy)
		env.AwaitNotReady(policy, haingressv1alpha1.ReasonNotEnforced, "gatewayAPI.enabled")
		group.Start()
	})
})
