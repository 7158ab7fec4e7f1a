// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/inspect"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/specs"
)

var _ = Describe("With a Gateway", func() {
	var group fixture.Group
	var corp *gatewayv1.Gateway
	var shop *gatewayv1.HTTPRoute
	var policy *haingressv1alpha1.AccessPolicy

	BeforeEach(func() {
		env.EnableGatewayAPI()
		operator := operatorDeployment()
		env.Edit(operator, func() {
			manager := &operator.Spec.Template.Spec.Containers[0]
			manager.Args = append(manager.Args, "--gateway-api")
		})
		setReadyReplicas(operator, 1)

		group, corp = env.RouterGroup(env.Namespace, 1), env.Gateway("corp", env.Namespace)
		shop = specs.HTTPRoute(env.Namespace, "shop", corp, "shop.corp.example")
		shop.Spec.Rules[0].Name = new(gatewayv1.SectionName("admin"))
		policy = specs.AccessPolicy(env.Namespace, "sre", haingressv1alpha1.TargetRef{Kind: "HTTPRoute", Name: "shop", SectionName: "admin"},
			haingressv1alpha1.Callers{Users: []string{"ana@example.com"}},
			haingressv1alpha1.Callers{Capability: &haingressv1alpha1.Capability{Name: "corp.example/cap/shop", Match: map[string]string{"role": "sre"}}})
		env.Create(group.Object, specs.GatewayClass(env.Namespace), env.Service("web", nil), env.ReadyEndpoints("web"), corp, policy, shop)
		env.AwaitProgrammed(corp)
		env.AwaitReady(policy)
	})

	It("status, explain, doctor and policy cover it, its routes and who may reach them", func() {
		broken := specs.HTTPRoute(env.Namespace, "broken", corp)
		broken.Spec.Rules[0].BackendRefs[0].Name = "missing"
		class, ing := env.IngressOnGateway("blog", corp, nil)
		env.Create(broken, class, ing)
		on := "gateway/" + env.Namespace + "/corp"
		entry := func(name, url, proxy, state string) OmegaMatcher {
			return And(HaveField("Name", name), HaveField("URL", url), HaveField("Proxy", proxy), HaveField("State", state), HaveField("Serving", int32(1)))
		}
		Eventually(decoded[list[inspect.Entry]]).WithArguments("status", "-n", env.Namespace).Should(HaveField("Items", ConsistOf(
			entry("corp", fqdn("corp"), "proxygroup/"+env.Namespace, inspect.StateReady), entry("shop", "shop.corp.example", on, inspect.StateReady),
			entry("broken", fqdn("corp"), on, "BackendUnavailable"), entry("blog", fqdn("corp"), on, inspect.StateReady),
		)))

		const onlySREs = `Access to rule "admin": only ana@example.com or holders of corp.example/cap/shop {"role":"sre"}`
		Expect(printed("explain", "httproute/shop", "-n", env.Namespace)).To(fixture.Mention("[ok] Gateway", "[ok] Listener http", onlySREs, "No link is broken"))
		Expect(printed("explain", "httproute/broken", "-n", env.Namespace)).To(MatchRegexp(`Backend \S+/missing:80: .*does not exist.*first broken link`))
		Expect(printed("explain", "gtw/corp", "-n", env.Namespace)).To(fixture.Mention(onlySREs, "[warning] HTTPRoute", "[ok] Ingress", "everyone whom the tailnet policy"))

		Expect(decoded[list[inspect.Check]]("doctor")).To(HaveField("Items", ContainElements(
			And(HaveField("Name", "Gateway API"), HaveField("Health", inspect.OK)),
			And(HaveField("Name", "Gateway "+env.Namespace+"/corp"), HaveField("Health", inspect.OK)),
			And(HaveField("Name", "HTTPRoute "+env.Namespace+"/broken"), HaveField("Health", inspect.Broken)),
		)))

		service := `"dst": ["svc:` + env.Namespace + `-corp"], "ip": ["tcp:80"]`
		Expect(decoded[map[string]json.RawMessage]("policy")).To(HaveKeyWithValue("grants", MatchJSON(`[
			{"src": ["group:gateway-users"], `+service+`},
			{"src": ["group:`+env.Namespace+`-sre"], `+service+`, "app": {"corp.example/cap/shop": [{"role": "sre"}]}}]`)))
	})

	It("a backup has what is the operator's, and its restore brings back the device and the address", func() {
		theirs := specs.GatewayClass(env.Namespace + "-theirs")
		theirs.Spec.ControllerName = "example.com/other"
		env.Create(theirs, env.Gateway("theirs", theirs.Name))
		text, devices, addresses := takeBackup(), group.Devices(), corp.Status.Addresses
		Expect(contentsOf(text)).To(And(
			ContainElements(HaveSuffix("GatewayClass.gateway.networking.k8s.io /"+env.Namespace), HaveSuffix("/corp"), HaveSuffix("/sre")),
			Not(ContainElement(MatchRegexp(`theirs|\.route`))),
		))

		env.KillManager()
		env.ForceDelete(corp, env.TailscaleService("gateway-corp", ""), policy, group.Object)
		group.Wipe()
		Expect(env.StartManager("--gateway-api")).To(Succeed())
		Expect(restoreFrom(text).Err).To(Succeed())
		env.AwaitProgrammed(corp)
		env.AwaitReady(policy)
		Expect(corp.Status.Addresses).To(Equal(addresses))
		Expect(group.Devices()).To(ConsistOf(HaveField("ID", devices[0].ID)))
		Expect(group.Replica(0).Table()()).To(HaveKey(fixture.EntryName("HTTPRoute", shop)))
	})
})
