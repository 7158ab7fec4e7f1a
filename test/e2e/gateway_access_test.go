// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
	"sigs.k8s.io/gateway-api/conformance/echo-basic/grpcechoserver"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/inspect"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox/echo"
)

const protectedRoutes = `
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata: {name: sre}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop, sectionName: admin}, {kind: TCPRoute, name: database}]
  allow: [{capability: {name: corp.example/cap/shop, match: {role: sre}}}]
  forwardCapabilities: [corp.example/cap/shop]
---
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata: {name: ci}
spec:
  targetRefs: [{kind: GRPCRoute, name: orders, sectionName: two}]
  allow: [{tags: [` + sandbox.RunnerTag + `]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: database}
spec:
  parentRefs: [{name: corp}]
  rules: [{backendRefs: [{name: web, port: 9000}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: orders}
spec:
  parentRefs: [{name: corp, sectionName: own}]
  hostnames: [orders.corp.example]
  rules:
  - name: two
    matches: [{method: {service: gateway_api_conformance.echo_basic.grpcecho.GrpcEcho, method: EchoTwo}}]
    backendRefs: [{name: orders, port: 3000}]
  - backendRefs: [{name: orders, port: 3000}]
---
apiVersion: v1
kind: Pod
metadata: {name: orders, labels: {app: orders}}
spec:
  terminationGracePeriodSeconds: 0
  containers: [{name: echo, image: ` + sandbox.EchoBasicImage + `, env: [{name: GRPC_ECHO_SERVER, value: "1"}]}]
---
apiVersion: v1
kind: Service
metadata: {name: orders}
spec: {selector: {app: orders}, ports: [{port: 3000}]}`

// sreGrant is on the Tailscale Service, where a plain WhoIs would miss it.
const sreGrant = `{"src": ["` + faketailnet.UserLogin + `"], "dst": ["svc:$NS-corp"], "app": {"corp.example/cap/shop": [{"role": "sre"}]}}`

func accessSpecs(s *gatewaySite) {
	const adminURL = shopURL + "admin"
	database := func(ctx context.Context, device sandbox.Host) net.Conn {
		conn := must(device.DialContext(ctx, "tcp", fmt.Sprint(ns.FQDN("corp"), ":", echo.RawPort)))
		DeferCleanup(func() { _ = conn.Close() })
		return conn
	}

	It("opens / to a user's device and a tagged one, and /admin to one, and tells the backend who calls", func(ctx context.Context) {
		Expect(ns.Grant(ctx, sreGrant)).To(Succeed())
		must(ns.Apply(ctx, protectedRoutes))
		for _, name := range []string{"sre", "ci"} {
			Eventually(ctx, cluster.Ready).WithArguments(ns.Key(name), &haingressv1alpha1.AccessPolicy{}).Should(Succeed())
		}

		Expect(s.runner.Get(ctx, adminURL)).To(Equal(rig.Answer{Status: http.StatusForbidden, Body: fmt.Sprintf(
			"Access denied. You are the device %s, with the tags %s. AccessPolicy \"%s/sre\" does not admit you.\n", sandbox.RunnerFQDN, sandbox.RunnerTag, ns.Name)}))
		Expect(s.runner.Fetch(ctx, shopURL, "Tailscale-User-Login", faketailnet.UserLogin)).To(HaveField("Headers", And(
			HaveKeyWithValue("Tailscale-Node-Tags", ConsistOf(sandbox.RunnerTag)), Not(HaveKey("Tailscale-User-Login")),
		)))
		Eventually(ctx, s.laptop.Fetch).WithArguments(adminURL).Should(HaveField("Headers", And(
			HaveKeyWithValue("Tailscale-User-Login", ConsistOf(faketailnet.UserLogin)), HaveKeyWithValue("Tailscale-Node-Name", ConsistOf(sandbox.LaptopFQDN)),
			HaveKeyWithValue("Tailscale-App-Capabilities", ConsistOf(`{"corp.example/cap/shop":[{"role":"sre"}]}`)),
		)))
		Eventually(ctx, func(ctx context.Context) (rig.Output, error) {
			return cluster.Kubectl(ctx, "", "-n", rig.ProxyNamespace, "logs", "-c", "router", "--tail=100", "-l", "tailscale.com/parent-resource="+ns.Name)
		}).Should(HaveField("Stdout", MatchRegexp(`"tags":"tag:ci".*"path":"/admin","status":403,.*"decision":"denied","policy":"AccessPolicy/%s/sre"`, ns.Name)))
	})

	It("protects one method of a gRPC service", func(ctx context.Context) {
		codesFor := func(ctx context.Context, v rig.Visitor) []codes.Code {
			conn := must(grpc.NewClient("passthrough:///orders.corp.example:443", grpc.WithTransportCredentials(credentials.NewTLS(v.Transport.TLSClientConfig)),
				grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
					return v.Transport.DialContext(ctx, "tcp", address)
				})))
			defer conn.Close()
			orders := grpcechoserver.NewGrpcEchoClient(conn)
			_, open := orders.Echo(ctx, &grpcechoserver.EchoRequest{})
			_, protected := orders.EchoTwo(ctx, &grpcechoserver.EchoRequest{})
			return []codes.Code{status.Code(open), status.Code(protected)}
		}
		Eventually(ctx, codesFor).WithArguments(s.runner).Should(HaveExactElements(codes.OK, codes.OK))
		Expect(codesFor(ctx, s.laptop)).To(HaveExactElements(codes.OK, codes.PermissionDenied))
	})

	It("is in the plugin's status, explain, doctor and policy", func(ctx context.Context) {
		plugin := func(args ...string) string {
			// doctor fails for what other specs have broken on purpose.
			output, _ := cluster.Cluster.Command(ctx, filepath.Join(cluster.Sandbox.Root(), "bin", "kubectl-tailnet"), args...).CombinedOutput()
			return string(output)
		}
		Expect(plugin("status", "-n", ns.Name)).To(MatchRegexp(`httproute/shop +shop.corp.example +gateway/%s/corp +2/2 +%s`, ns.Name, inspect.StateReady))
		Expect(plugin("explain", "-n", ns.Name, "gateway/corp")).To(And(
			ContainSubstring(`Access to rule "admin": only holders of corp.example/cap/shop {"role":"sre"}`), ContainSubstring("No link is broken"),
		))
		Expect(plugin("doctor")).To(MatchRegexp(`Gateway %s/corp.*on the tailnet as`, ns.Name))
		Expect(plugin("policy")).To(And(ContainSubstring("svc:"+ns.Name+"-corp"), ContainSubstring("corp.example/cap/shop")))
	})

	It("protects a TCP port, and ends access when the grant is removed, on open connections too", func(ctx context.Context) {
		Expect(echo.Probe(database(ctx, cluster.Sandbox.Runner()), "hello", time.Minute)).Error().To(HaveOccurred())
		open := database(ctx, cluster.Sandbox.Laptop())
		Expect(echo.Probe(open, "hello", time.Minute)).To(Equal("web"))
		steady := rig.NewVisitor(cluster.Sandbox.Laptop(), ns.FQDN("corp"), s.wildcard)
		steady.Transport.DisableKeepAlives = false
		DeferCleanup(steady.CloseIdleConnections)
		Expect(steady.Fetch(ctx, adminURL)).To(beAnsweredBy("web"))

		revoked := time.Now()
		Expect(ns.Grant(ctx)).To(Succeed())
		Eventually(ctx, steady.Get).WithArguments(adminURL).Should(HaveField("Status", http.StatusForbidden))
		AddReportEntry("requests refused after", time.Since(revoked))
		Expect(io.ReadAll(open)).To(BeEmpty(), "the router closes it before the probe's deadline")
		AddReportEntry("connection closed after", time.Since(revoked))
		Expect(steady.Fetch(ctx, shopURL)).To(beAnsweredBy("web"))
	})
}
