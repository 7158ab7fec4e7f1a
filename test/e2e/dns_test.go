// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/netip"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"tailscale.com/client/tailscale/v2"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

// coreDNSTimeout adds kubelet's periodic sync, which alone brings CoreDNS a new Corefile, to the usual wait.
const coreDNSTimeout = 2 * rig.Timeout

var _ = Describe("MagicDNS names in two clusters", Ordered, ContinueOnFailure, func() {
	// other and otherNS are to cluster b what cluster and ns are to cluster a.
	var other *rig.Rig
	var otherNS *rig.Namespace
	var originalCorefile, app, shared string

	BeforeAll(func(ctx context.Context) {
		useNamespace(ctx, "dns")
		originalCorefile, app, shared = must(corefile(ctx)), ns.FQDN("app"), ns.FQDN("shared")
		// The DNSConfigs come first, so that all else happens while CoreDNS waits for its Corefile.
		must(ns.Apply(ctx, rig.DNSConfig(dnsv1alpha1.ClusterDNSAuto), rig.Echo("web"), rig.Echo("client"),
			rig.ForwardingIngress("app"), loneReplica("ingress"), loneReplica("egress")))

		b := must(cluster.Sandbox.Cluster("b"))
		DeferCleanup(b.Down)
		Expect(b.Up(ctx)).To(Succeed())
		other = must(rig.Open("b"))
		otherNS = must(other.NewNamespace(ctx, "dns-b"))
		DeferCleanup(func(ctx context.Context) {
			Expect(b.Down(ctx)).To(Succeed())
			Expect(ns.Delete(ctx)).To(Succeed()) // Or cluster a would put the shared Tailscale Service back.
			forgetCluster(ctx, otherNS.Name, "svc:"+ns.Name+"-shared")
		})
		must(otherNS.Apply(ctx, rig.DNSConfig(dnsv1alpha1.ClusterDNSAuto), rig.Echo("web-b"), rig.Echo("client"),
			loneReplica("ingress"), sharedIngress("web-b"), egressService("app", "tailnet-fqdn", app)))

		// The first to advertise a Tailscale Service gets its traffic, and that is to be the cluster that is lost.
		Eventually(ctx, cluster.Fetch).WithArguments("https://" + shared).Should(beAnsweredBy("web-b"))
		must(otherNS.Apply(ctx, egressService("to-shared", "tailnet-fqdn", shared)))
		must(ns.Apply(ctx, sharedIngress("web"), fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata:
  name: to-shared
  annotations: {tailscale.com/proxy-group: $NS-egress, tailscale.com/tailnet-fqdn: %s}
spec:
  type: ExternalName
  externalName: placeholder
  ports: [{name: https, port: 443}]`, shared)))
		// This goes first, while the tailnet is quiet. A stock egress replica that gets SIGTERM amid a netmap update can
		// deadlock, and then lasts its whole grace period.
		DeferCleanup(func(ctx context.Context) {
			must(ns.Kubectl(ctx, "delete", "proxygroup", ns.Name+"-egress", "--timeout", rig.Timeout.String()))
		})
	})

	JustAfterEach(func(ctx context.Context) {
		if CurrentSpecReport().Failed() && otherNS != nil {
			otherNS.Diagnose(ctx, GinkgoWriter)
		}
	})

	It("take a Pod to an Ingress in its own cluster, over verified HTTPS", func(ctx context.Context) {
		expectPage(ctx, ns, app, "web")
		expectRecord(ctx, cluster, app, ns.Key("app"))
	})

	It("take a Pod in the other cluster to the same URL, through an egress Service", func(ctx context.Context) {
		expectPage(ctx, otherNS, app, "web")
		expectRecord(ctx, other, app, otherNS.Key("app"))
	})

	It("follow a proxy to its next Pod", func(ctx context.Context) {
		old := must(cluster.ProxyPod(ctx, ns.Key("app")))
		Expect(cluster.Client.Delete(ctx, old)).To(Succeed())
		Eventually(ctx, cluster.ProxyPod).WithArguments(ns.Key("app")).Should(HaveField("UID", Not(Equal(old.UID))))
		expectRecord(ctx, cluster, app, ns.Key("app"))
		expectPage(ctx, ns, app, "web")
	})

	It("take a Pod to a highly available Ingress through an egress proxy", func(ctx context.Context) {
		expectPage(ctx, otherNS, shared, "web-b")
	})

	It("take a Pod to a highly available Ingress through an egress group", func(ctx context.Context) {
		expectPage(ctx, ns, shared, "web-b")
	})

	It("lead to an Ingress that both clusters serve, also after the loss of the one in use", func(ctx context.Context) {
		for side, namespace := range map[*rig.Rig]*rig.Namespace{cluster: ns, other: otherNS} {
			Eventually(ctx, func(g Gomega) {
				var service haingressv1alpha1.TailscaleService
				g.Expect(side.Ready(ctx, namespace.Key("ingress-shared"), &service)).To(Succeed())
				g.Expect(service.Status.Clusters).To(BeEquivalentTo(2))
			}).Should(Succeed())
		}
		Eventually(ctx, cluster.Fetch).WithArguments("https://" + shared).Should(beAnsweredBy("web-b"))

		Expect(other.Cluster.Down(ctx)).To(Succeed())
		Eventually(ctx, cluster.Fetch).WithArguments("https://" + shared).Should(beAnsweredBy("web"))
		Eventually(ctx, ns.FetchFrom).WithArguments("client", "https://"+shared).Should(beAnsweredBy("web"))
	})

	It("leave the Corefile as it was, byte for byte, when the DNSConfig is deleted", func(ctx context.Context) {
		Expect(corefile(ctx)).To(ContainSubstring("forward . %s:53", must(cluster.NameserverIP(ctx, ns.Name))))
		must(ns.Kubectl(ctx, "delete", "dnsconfig", ns.Name, "--timeout", rig.Timeout.String()))
		Expect(corefile(ctx)).To(Equal(originalCorefile))
	})
})

// loneReplica returns the YAML of a ProxyGroup "$NS-type" with one replica, which is all that these specs need.
func loneReplica(groupType string) string {
	return fmt.Sprintf(`
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: $NS-%[1]s}
spec: {type: %[1]s, replicas: 1}`, groupType)
}

// sharedIngress returns the YAML of an Ingress on a group, whose hostname is the same in either cluster.
func sharedIngress(backend string) string {
	return fmt.Sprintf(`
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shared
  annotations: {tailscale.com/proxy-group: $NS-ingress}
spec:
  ingressClassName: tailscale
  tls: [{hosts: [%s-shared]}]
  defaultBackend: {service: {name: %s, port: {name: http}}}`, ns.Name, backend)
}

func corefile(ctx context.Context) (string, error) {
	var configMap corev1.ConfigMap
	err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "coredns"}, &configMap)
	return configMap.Data["Corefile"], err
}

// expectPage waits until the Pod "client" gets a page by a MagicDNS name. It polls slowly, as each try starts processes.
func expectPage(ctx context.Context, from *rig.Namespace, fqdn, backend string) {
	GinkgoHelper()
	Eventually(ctx, from.FetchFrom).WithArguments("client", "https://"+fqdn).
		WithTimeout(coreDNSTimeout).WithPolling(5 * rig.PollInterval).Should(beAnsweredBy(backend))
}

// expectRecord waits until cluster DNS gives, for a name, both addresses of an object's proxy and no other.
func expectRecord(ctx context.Context, in *rig.Rig, fqdn string, parent client.ObjectKey) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		pod, err := in.ProxyPod(ctx, parent)
		g.Expect(pod, err).To(HaveField("Status.PodIPs", HaveLen(2)))
		g.Expect(in.Cluster.Lookup(ctx, fqdn)).To(ConsistOf(
			netip.MustParseAddr(pod.Status.PodIPs[0].IP), netip.MustParseAddr(pod.Status.PodIPs[1].IP)))
	}).Should(Succeed())
}

// forgetCluster does what an admin must for a cluster that is gone for good: it deletes the devices whose names start
// with prefix, and a Tailscale Service that the cluster still owns.
func forgetCluster(ctx context.Context, prefix, service string) {
	GinkgoHelper()
	api := cluster.Sandbox.AdminAPI()
	for _, device := range must(api.Devices().List(ctx)) {
		if strings.HasPrefix(device.Name, prefix) {
			Expect(api.Devices().Delete(ctx, device.NodeID)).To(Succeed())
		}
	}
	if err := api.Services().Delete(ctx, service); !tailscale.IsNotFound(err) {
		Expect(err).NotTo(HaveOccurred())
	}
}
