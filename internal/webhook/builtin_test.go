// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package webhook_test

import (
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("The webhooks of Service and Ingress", func() {
	route := fixture.Prefix("/", "web")

	DescribeTable("warn about, and accept, a Service with",
		func(annotations fixture.Annotations, texts ...string) {
			Expect(admit(env.Service("web", annotations))).To(ConsistOf(fixture.Mention(texts...)))
		},
		Entry("an unknown key", fixture.Annotations{"tailscale.com/exposed": "true"}, "the nearest is tailscale.com/expose"),
		Entry("the wrong prefix", fixture.Annotations{"tailscale.io/expose": "true"}, "the nearest is tailscale.com/expose"),
		Entry("a bad value", fixture.Annotations{"tailscale.com/expose": "maybe"}, "tailscale.com/expose", "maybe"),
		Entry("a setting with no effect", fixture.Annotations{"tailscale.com/proxy-class": "fast"}, "proxy-class", "has no effect"),
	)

	DescribeTable("warn about, and accept, an Ingress with",
		func(change func(*networkingv1.Ingress), texts ...string) {
			ing := env.Ingress("shop", fixture.Annotations{}, route)
			change(ing)
			Expect(admit(ing)).To(ContainElement(fixture.Mention(texts...)))
		},
		Entry("an unknown key", func(ing *networkingv1.Ingress) { ing.Annotations["tailscale.com/funel"] = "true" }, "tailscale.com/funnel"),
		Entry("a bad value", func(ing *networkingv1.Ingress) { ing.Annotations["tailscale.com/tags"] = "web" }, `write "tag:web"`),
		Entry("a certificate of its own", func(ing *networkingv1.Ingress) { ing.Spec.TLS = []networkingv1.IngressTLS{{SecretName: "tls"}} },
			"spec.tls[0].secretName", "has no effect"),
		Entry("the legacy class annotation", func(ing *networkingv1.Ingress) {
			ing.Spec.IngressClassName, ing.Annotations["kubernetes.io/ingress.class"] = nil, "tailscale"
		}, "has no effect", "spec.ingressClassName"),
	)

	It("say nothing about what is right", func() {
		Expect(admit(env.LoadBalancer("web", fixture.Annotations{"tailscale.com/hostname": "web"}))).To(BeEmpty())
		Expect(admit(env.Ingress("shop", nil, route))).To(BeEmpty())
	})

	It("are not called for objects that do not mention Tailscale", func() {
		calls := func() []string {
			metrics, _, err := env.Kubectl("", "get", "--raw", "/metrics")
			Expect(err).NotTo(HaveOccurred())
			return regexp.MustCompile(`apiserver_admission_webhook_request_total\{.*name="(service|ingress)\..*`).FindAllString(metrics, -1)
		}
		Expect(admit(env.LoadBalancer("ours", nil))).To(BeEmpty())
		before := calls()
		Expect(before).NotTo(BeEmpty())

		ing := env.Ingress("shop", nil, route)
		ing.Spec.IngressClassName = new("nginx")
		Expect(admit(env.Service("web", fixture.Annotations{"note": "mine"}))).To(BeEmpty())
		Expect(admit(ing)).To(BeEmpty())
		Expect(calls()).To(Equal(before))
	})

	It("block nothing while the manager is down", func() {
		env.WhileManagerIsDown(func() {
			Expect(admit(env.LoadBalancer("web", fixture.Annotations{"tailscale.com/tags": "web"}))).To(BeEmpty())
			Expect(admit(env.Ingress("shop", fixture.Annotations{"tailscale.com/tags": "web"}, route))).To(BeEmpty())
		})
	})
})
