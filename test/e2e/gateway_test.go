// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox/echo"
	"github.com/tailnet-operator/tailnet-operator/test/specs"
)

const corpGateway = `
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: corp}
spec:
  gatewayClassName: $NS
  listeners:
  - {name: own, port: 443, protocol: HTTPS, hostname: "*.corp.example", tls: {certificateRefs: [{name: wildcard}]}, allowedRoutes: {namespaces: {from: All}}}
  - {name: tailnet, port: 443, protocol: HTTPS, tls: {options: {tailscale.com/certificate: tailnet}}}
  - {name: raw, port: 9000, protocol: TCP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: corp}]
  hostnames: [shop.corp.example, $NS-corp.` + sandbox.Domain + `]
  rules:
  - {name: admin, matches: [{path: {value: /admin}}], backendRefs: [{name: web, port: 80}]}
  - backendRefs: [{name: web, port: 80}]`

const shopURL = "https://shop.corp.example/"

// gatewaySite is corpGateway, on a group of its own.
type gatewaySite struct {
	wildcard       *corev1.Secret
	laptop, runner rig.Visitor
}

func startGateway(ctx context.Context, prefix string) (s gatewaySite) {
	GinkgoHelper()
	useNamespace(ctx, prefix)
	s.trust(specs.TLSSecret(ns.Name, "wildcard", "*.corp.example"))
	Expect(cluster.Client.Create(ctx, s.wildcard)).To(Succeed())
	must(ns.Apply(ctx, rig.ProxyClass("userspace", "{networking: {mode: Userspace}}"), rig.RouterGroup("$NS-userspace"), rig.Echo("web"), corpGateway))
	Eventually(ctx, ns.Programmed).WithArguments("corp").Should(Succeed())
	awaitReplicas(ctx, 2)
	for _, visitor := range []rig.Visitor{s.laptop, s.runner} {
		Eventually(ctx, visitor.Request(shopURL)).WithContext(ctx).Should(Succeed())
	}
	return s
}

func (s *gatewaySite) trust(wildcard *corev1.Secret) {
	s.wildcard = wildcard
	s.laptop, s.runner = rig.NewVisitor(cluster.Sandbox.Laptop(), ns.FQDN("corp"), wildcard), rig.NewVisitor(cluster.Sandbox.Runner(), ns.FQDN("corp"), wildcard)
}

var _ = Describe("A Gateway", Ordered, func() {
	var s gatewaySite
	BeforeAll(func(ctx context.Context) { s = startGateway(ctx, "gateway") })

	It("serves an own domain with its certificate, and its MagicDNS name with the tailnet's", func(ctx context.Context) {
		Expect(s.laptop.Fetch(ctx, shopURL+"a%2Fb//c?x=%zz")).To(And(HaveField("Host", "shop.corp.example"), HaveField("Path", "/a%2Fb//c"), HaveField("Query", "x=%zz")))
		Expect(cluster.Fetch(ctx, "https://"+ns.FQDN("corp"))).To(beAnsweredBy("web"))

		By("serving a renewed certificate with no restart")
		restarts, renewed := must(cluster.Restarts(ctx, ns.Group())), specs.TLSSecret(ns.Name, "wildcard", "*.corp.example")
		Expect(cluster.Client.Update(ctx, renewed)).To(Succeed())
		s.trust(renewed)
		Eventually(ctx, s.laptop.Fetch).WithArguments(shopURL).Should(beAnsweredBy("web"))
		Expect(cluster.Restarts(ctx, ns.Group())).To(Equal(restarts))
	})

	It("runs under Pod Security's restricted level, with sockets that only the proxy reaches", func(ctx context.Context) {
		pod := must(cluster.ProxyPods(ctx, ns.Group()))[0]
		strict := must(cluster.NewNamespace(ctx, "strict"))
		DeferCleanup(strict.Delete)
		must(cluster.Kubectl(ctx, "", "label", "namespace", strict.Name, "pod-security.kubernetes.io/enforce=restricted"))
		copied := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: strict.Name, Name: "copy"}, Spec: *pod.Spec.DeepCopy()}
		copied.Spec.ServiceAccountName, copied.Spec.DeprecatedServiceAccount = "", ""
		Expect(cluster.Client.Create(ctx, copied, client.DryRunAll)).To(Succeed())

		var ts haingressv1alpha1.TailscaleService
		Expect(cluster.Client.Get(ctx, ns.Key("gateway-corp"), &ts)).To(Succeed())
		socket := routetable.Socket(ts.UID, echo.RawPort)
		Expect(cluster.Kubectl(ctx, "", "-n", rig.ProxyNamespace, "exec", pod.Name, "-c", "tailscale", "--", "netstat", "-ltn")).
			To(HaveField("Stdout", And(ContainSubstring(socket.String()+" "), Not(MatchRegexp(`(0\.0\.0\.0|127\.0\.0\.1|::):%d `, socket.Port())))))
	})

	Describe("with AccessPolicies", func() { accessSpecs(&s) })

	It("has 50 Ingresses from five namespaces behind its address and its certificate, with a 90/10 canary", func(ctx context.Context) {
		var gateway gatewayv1.Gateway
		Expect(cluster.Client.Get(ctx, ns.Key("corp"), &gateway)).To(Succeed())
		class := specs.IngressClass(ns.Name, &gateway)
		Expect(cluster.Client.Create(ctx, class)).To(Succeed())
		DeferCleanup(func(ctx context.Context) error { return cluster.Client.Delete(ctx, class) })
		ingress := func(name, host, service, annotations string) string {
			return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, annotations: {%s}}, spec: {ingressClassName: %s, rules: [
				{host: %s.corp.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: %s, port: {name: http}}}}]}}]}}`,
				name, annotations, class.Name, host, service)
		}

		teams := make([]*rig.Namespace, 5)
		for i := range teams {
			teams[i] = must(cluster.NewNamespace(ctx, "team"))
			DeferCleanup(teams[i].Delete)
			documents := []string{rig.Echo(fmt.Sprint("team", i))}
			for app := range 10 {
				documents = append(documents, ingress(fmt.Sprint("app", app), fmt.Sprintf("team%d-app%d", i, app), fmt.Sprint("team", i), ""))
			}
			must(teams[i].Apply(ctx, documents...))
		}
		for i, team := range teams {
			for app := range 10 {
				Eventually(ctx, s.laptop.Fetch).WithArguments(fmt.Sprintf("https://team%d-app%d.corp.example/", i, app)).Should(beAnsweredBy(fmt.Sprint("team", i)))
			}
			Eventually(ctx, func(ctx context.Context) ([]networkingv1.Ingress, error) {
				var list networkingv1.IngressList
				err := cluster.Client.List(ctx, &list, client.InNamespace(team.Name))
				return list.Items, err
			}).Should(HaveEach(HaveField("Status.LoadBalancer.Ingress", ContainElement(HaveField("IP", gateway.Status.Addresses[0].Value)))))
		}

		const url, prefix = "https://team0-app0.corp.example/", "nginx.ingress.kubernetes.io/canary"
		must(teams[0].Apply(ctx, rig.Echo("next"), ingress("canary", "team0-app0", "next", prefix+`: "true", `+prefix+`-weight: "10", `+prefix+"-by-header: X-Canary")))
		steady := rig.NewVisitor(cluster.Sandbox.Laptop(), ns.FQDN("corp"), s.wildcard)
		steady.Transport.DisableKeepAlives = false
		DeferCleanup(steady.CloseIdleConnections)
		Eventually(ctx, steady.Fetch).WithArguments(url, "X-Canary", "always").Should(beAnsweredBy("next"))
		answers := map[string]int{}
		for range 1000 {
			answers[must(steady.Fetch(ctx, url)).Pod]++
		}
		AddReportEntry("answers", answers)
		// That is six standard deviations.
		Expect(answers).To(And(HaveLen(2), HaveKeyWithValue("next", BeNumerically("~", 100, 57))))
	})
})

const rollingBackend = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: rolling}
spec:
  replicas: 2
  selector: {matchLabels: {app: rolling}}
  template:
    metadata: {labels: {app: rolling}}
    spec: {containers: [{name: echo, image: ` + sandbox.EchoImage + `, readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}}]}
---
apiVersion: v1
kind: Service
metadata: {name: rolling}
spec: {selector: {app: rolling}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: rolling}
spec:
  parentRefs: [{name: corp}]
  hostnames: [rolling.corp.example]
  rules: [{backendRefs: [{name: rolling, port: 80}]}]`

var _ = Describe("A Gateway keeps serving", Ordered, Serial, long, func() {
	var s gatewaySite
	BeforeAll(func(ctx context.Context) { s = startGateway(ctx, "steady") })

	It("through the rollout of a backend", func(ctx context.Context) {
		must(ns.Apply(ctx, rollingBackend))
		must(ns.Kubectl(ctx, "rollout", "status", "deployment/rolling"))
		request := s.laptop.Request("https://rolling.corp.example/")
		Eventually(ctx, request).WithContext(ctx).Should(Succeed())
		Expect(whileRepeating(ctx, map[string]rig.Request{"route": request}, func() {
			must(ns.Kubectl(ctx, "rollout", "restart", "deployment/rolling"))
			must(ns.Kubectl(ctx, "rollout", "status", "deployment/rolling"))
		})).To(HaveEach(HaveField("Lost", BeEmpty())))
	})

	It("while the API server is down, also from routers that restart then", func(ctx context.Context) {
		replicas := must(cluster.ProxyPods(ctx, ns.Group()))
		restore := must(cluster.Cluster.StopAPIServer(ctx))
		func() {
			defer func() { Expect(restore(ctx)).To(Succeed()) }()
			Expect(s.laptop.Fetch(ctx, shopURL)).To(beAnsweredBy("web"))
			for _, pod := range replicas {
				for _, container := range pod.Status.ContainerStatuses {
					if container.Name == "router" {
						Expect(cluster.Cluster.KillContainer(ctx, container.ContainerID)).To(Succeed())
					}
				}
			}
			Eventually(ctx, s.laptop.Fetch).WithArguments(shopURL).Should(beAnsweredBy("web"))
		}()
		Eventually(ctx, cluster.Restarts).WithArguments(ns.Group()).Should(HaveEach(BeNumerically(">", 0)))
		Eventually(ctx, cluster.OperatorSettled).Should(Succeed())

		must(ns.Apply(ctx, strings.ReplaceAll(corpGateway, "shop.corp.example", "store.corp.example")))
		Eventually(ctx, s.laptop.Get).WithArguments("https://store.corp.example/").Should(HaveField("Status", http.StatusOK))
	})
})
