// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"tailscale.com/client/tailscale/v2"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox/echo"
)

// restoredKinds is what the rig has no manifest for. The ingress group is the one that the rig's manifests use.
const restoredKinds = `
apiVersion: tailscale.com/v1alpha1
kind: ProxyClass
metadata: {name: $NS-class}
spec: {statefulSet: {pod: {labels: {example.com/class: restored}}}}
---
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: $NS}
spec: {type: ingress, replicas: 1}
---
apiVersion: tailscale.com/v1alpha1
kind: DNSConfig
metadata: {name: $NS}
spec: {nameserver: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: out-ha
  annotations: {tailscale.com/proxy-group: $NS-egress, tailscale.com/tailnet-fqdn: ` + sandbox.LaptopFQDN + `}
spec:
  type: ExternalName
  externalName: placeholder
  ports: [{name: http, port: 8080}]`

// routedBackend returns the YAML of a Service with a fixed ClusterIP, for a Connector to lead to.
func routedBackend(ip netip.Addr) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {name: routed}
spec:
  clusterIP: %s
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]`, ip)
}

// backendsOf returns the YAML of a client, and of the backend "web", whose Pod answers as "web-" and the cluster's name.
func backendsOf(name string) string {
	return strings.Replace(rig.Echo("web"), "{name: web, labels", "{name: web-"+name+", labels", 1) + "---" + rig.Echo("client")
}

// serviceOwners returns the clusters that own a Tailscale Service.
func serviceOwners(service tailscale.Service) []string {
	GinkgoHelper()
	var list struct {
		OwnerRefs []struct {
			OperatorID string `json:"operatorID"`
		} `json:"ownerRefs"`
	}
	Expect(json.Unmarshal([]byte(service.Annotations["tailscale.com/owner-references"]), &list)).To(Succeed())
	var owners []string
	for _, ref := range list.OwnerRefs {
		owners = append(owners, ref.OperatorID)
	}
	return owners
}

var _ = Describe("A backup that is restored into another cluster", Ordered, Serial, long, func() {
	var b *rig.Rig
	var name, file string
	var pages []string
	var before map[string]string
	var emptyB rig.Footprint
	// The clusters have different Service ranges, so the Connector routes one address of each.
	var routedA, routedB netip.Addr

	plugin := func(ctx context.Context, in *rig.Rig, args ...string) {
		GinkgoHelper()
		output, err := in.Cluster.Command(ctx, filepath.Join(in.Sandbox.Root(), "bin", "kubectl-tailnet"), args...).CombinedOutput()
		GinkgoWriter.Printf("%s", output)
		Expect(err).NotTo(HaveOccurred())
	}
	routedIn := func(side sandbox.Cluster) netip.Addr {
		address := side.ServiceRanges()[0].Addr().As4()
		address[3] = 80 // Kubernetes allocates from the start of the range last.
		return netip.AddrFrom4(address)
	}
	services := func(ctx context.Context) (ours []tailscale.Service) {
		for _, service := range must(cluster.Sandbox.AdminAPI().Services().List(ctx)) {
			if strings.HasPrefix(service.Name, "svc:"+name) {
				ours = append(ours, service)
			}
		}
		return ours
	}
	expectOwner := func(ctx context.Context, owner *rig.Rig) {
		GinkgoHelper()
		var system corev1.Namespace
		Expect(owner.Client.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system)).To(Succeed())
		Eventually(ctx, services).Should(And(HaveLen(3), HaveEach(WithTransform(serviceOwners, ConsistOf(string(system.UID))))))
	}
	// identities returns all that has to stay as it is: devices, Tailscale Services, and the certificates that the laptop sees.
	identities := func(ctx context.Context) map[string]string {
		GinkgoHelper()
		all := map[string]string{}
		for _, device := range must(cluster.Sandbox.AdminAPI().Devices().List(ctx)) {
			all["device "+device.Name] = fmt.Sprint(device.NodeID, device.Addresses)
		}
		for _, service := range services(ctx) {
			all[service.Name] = fmt.Sprint(service.Addrs)
		}
		for _, url := range pages {
			response := must(cluster.Sandbox.Laptop().HTTPClient().Do(must(http.NewRequestWithContext(ctx, http.MethodGet, url, nil))))
			Expect(response.Body.Close()).To(Succeed())
			if response.TLS != nil {
				all[url] = fmt.Sprintf("%x", sha256.Sum256(response.TLS.PeerCertificates[0].Raw))
			}
		}
		return all
	}
	expectTraffic := func(ctx context.Context, in *rig.Rig, backend string, routed netip.Addr) {
		GinkgoHelper()
		for _, url := range append([]string{"http://" + routed.String()}, pages...) {
			Eventually(ctx, cluster.Fetch).WithArguments(url).Should(beAnsweredBy(backend), url)
		}
		// Pods can also reach the laptop without Tailscale, so the source address shows which device they went through.
		for service, proxy := range map[string]string{"out": name + "-out", "out-ha": name + "-egress-0"} {
			Eventually(ctx, func(g Gomega) {
				output, err := in.Kubectl(ctx, "", "-n", name, "exec", "client", "--", "sandbox-echo", "get", "http://"+service+":8080")
				g.Expect(err).NotTo(HaveOccurred())
				var reply echo.Reply
				g.Expect(json.Unmarshal([]byte(output.Stdout), &reply)).To(Succeed())
				g.Expect(cluster.Device(ctx, proxy+"."+sandbox.Domain)).
					To(HaveField("Addresses", ContainElement(netip.MustParseAddrPort(reply.RemoteAddr).Addr().String())))
			}).WithPolling(5*rig.PollInterval).Should(Succeed(), service)
		}
		Eventually(ctx, func(g Gomega) {
			ip, err := in.NameserverIP(ctx, name)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(in.Resolve(ctx, ip, name+"-app."+sandbox.Domain)).NotTo(BeEmpty())
		}).Should(Succeed())
	}

	BeforeAll(func(ctx context.Context) {
		other := must(cluster.Sandbox.Cluster("b"))
		routedA, routedB = routedIn(cluster.Cluster), routedIn(other)
		// Not useNamespace, whose clean-up needs the cluster that these specs destroy.
		expectNoLeftovers(ctx)
		ns = must(cluster.NewNamespace(ctx, "restore"))
		name, file = ns.Name, filepath.Join(GinkgoT().TempDir(), "backup.yaml")
		DeferCleanup(func(ctx context.Context) {
			ns = nil
			// The tailnet stops with its last cluster, so b runs until a is back.
			Expect(other.Up(ctx)).To(Succeed())
			Expect(cluster.Cluster.Down(ctx)).To(Succeed())
			Expect(cluster.Cluster.Up(ctx)).To(Succeed())
			Expect(other.Down(ctx)).To(Succeed())
			cluster = must(rig.Open("a"))
			for _, service := range services(ctx) { // There is none unless a spec has failed.
				forgetCluster(ctx, name, service.Name)
			}
			forgetCluster(ctx, name, "svc:"+name+"-shop")
			Eventually(ctx, cluster.OperatorSettled).Should(Succeed())
		})

		must(ns.Apply(ctx, backendsOf("a"), routedBackend(routedA), restoredKinds, loneReplica("egress"),
			rig.LoadBalancer("lb", "class"), rig.ForwardingIngress("app"), egressService("out", "tailnet-fqdn", sandbox.LaptopFQDN),
			rig.GroupIngress("shop", false), rig.GroupLoadBalancer("lb-ha"), rig.HTTPService("plain"),
			connector("class", fmt.Sprintf("subnetRouter: {advertiseRoutes: [%s/32, %s/32]}", routedA, routedB))))
		pages = []string{
			"http://" + ns.FQDN("lb"), "https://" + ns.FQDN("app"), "https://" + ns.FQDN("shop"), "http://" + ns.FQDN("lb-ha"), "http://" + ns.FQDN("plain"),
		}

		Expect(other.Up(ctx)).To(Succeed())
		b = must(rig.Open("b"))
		Expect(b.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})).To(Succeed())
		backends := backendsOf("b") + "---" + routedBackend(routedB)
		// Pods are refused until the namespace has its ServiceAccount.
		Eventually(ctx, b.Kubectl).WithArguments(backends, "-n", name, "apply", "-f", "-").Should(HaveField("Stdout", Not(BeEmpty())))
	})

	JustAfterEach(func(ctx context.Context) {
		if !CurrentSpecReport().Failed() || b == nil {
			return
		}
		for _, args := range [][]string{
			{"get", "tailscale,ingresses,services,pods", "--all-namespaces", "-o", "wide"},
			{"events", "--all-namespaces", "--types=Warning"},
			{"-n", rig.OperatorNamespace, "logs", "deployment/" + rig.OperatorDeployment, "--tail=60"},
		} {
			output, _ := b.Kubectl(ctx, "", args...) // A failure shows in the output.
			GinkgoWriter.Printf("\nb$ kubectl %s\n%s%s", strings.Join(args, " "), output.Stdout, output.Stderr)
		}
	})

	It("is taken while every kind carries traffic", func(ctx context.Context) {
		expectTraffic(ctx, cluster, "web-a", routedA)
		expectOwner(ctx, cluster)
		before = identities(ctx)
		plugin(ctx, cluster, "backup", file)
	})

	It("does no harm while the first cluster runs, and says why it waits", func(ctx context.Context) {
		emptyB = must(b.Footprint(ctx))
		loops := map[string]*rig.Loop{}
		for _, url := range append([]string{"http://" + routedA.String()}, pages...) {
			loops[url] = rig.StartLoop(ctx, 5*time.Second, func(ctx context.Context) error {
				reply, err := cluster.Fetch(ctx, url)
				if err == nil && reply.Pod != "web-a" {
					return fmt.Errorf("answered by %s", reply.Pod)
				}
				return err
			})
		}
		plugin(ctx, b, "restore", file)

		for key, kind := range map[client.ObjectKey]client.Object{
			ns.Key("lb"):             &corev1.Service{},
			ns.Key("out"):            &corev1.Service{},
			{Name: name}:             &compatv1alpha1.ProxyGroup{},
			{Name: name + "-egress"}: &proxyv1alpha1.ProxyGroup{},
			{Name: name + "-class"}:  &proxyv1alpha1.Connector{},
		} {
			Eventually(ctx, b.Condition).WithArguments(key, kind, meta.ConditionReady).
				Should(HaveField("Reason", BeEquivalentTo(meta.Reason("InUseElsewhere"))), key.String())
		}
		// This outlasts the 30 s after which b would take over devices that it wrongly held to be offline.
		Consistently(ctx, func(g Gomega) {
			var pods corev1.PodList
			g.Expect(b.Client.List(ctx, &pods, client.InNamespace(rig.ProxyNamespace))).To(Succeed())
			g.Expect(pods.Items).NotTo(ContainElement(HaveField("Labels", Not(HaveKeyWithValue("app", "nameserver")))))
		}).WithTimeout(35 * time.Second).WithPolling(time.Second).Should(Succeed())

		for url, loop := range loops {
			Expect(loop.Stop()).To(And(HaveField("Lost", BeEmpty()), HaveField("Answered", BeNumerically(">", 0))), url)
		}
		expectOwner(ctx, cluster)
		Expect(identities(ctx)).To(Equal(before))
	})

	It("serves every page from the same devices once the first cluster has lost power", func(ctx context.Context) {
		ns = nil
		Expect(cluster.Cluster.Down(ctx)).To(Succeed())
		expectTraffic(ctx, b, "web-b", routedB)
		expectOwner(ctx, b)
		Expect(identities(ctx)).To(Equal(before))

		var warnings corev1.EventList
		Expect(b.Client.List(ctx, &warnings, client.MatchingFields{"reason": string(dnsv1alpha1.ReasonNameserverIPChanged)})).To(Succeed())
		Expect(warnings.Items).NotTo(BeEmpty(), "b has another Service range, and must say that the nameserver moved")
	})

	It("leaves nothing on the tailnet when it is deleted there", func(ctx context.Context) {
		for _, objects := range [][]string{
			{"ingresses,services,tailscaleservices", "--all"},
			{"connector/" + name + "-class", "proxygroup/" + name, "proxygroup/" + name + "-egress", "dnsconfig/" + name},
			{"proxyclass/" + name + "-class"},
		} {
			must(b.Kubectl(ctx, "", append([]string{"-n", name, "delete", "--ignore-not-found", "--timeout", rig.Timeout.String()}, objects...)...))
		}
		Eventually(ctx, b.AddedSince).WithArguments(emptyB).Should(BeEmpty())
		Eventually(ctx, b.Footprint).Should(WithTransform(rig.Footprint.UnsortedList, Not(ContainElement(ContainSubstring(name)))))
	})
})
