// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/peer"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
)

var _ = Describe("A migration from Tailscale's own operator", Ordered, Serial, func() {
	var b *rig.Rig
	var old *rig.Namespace
	var groups, singles map[string]rig.Request

	plugin := func(ctx context.Context, args ...string) (string, error) {
		output, err := b.Cluster.Command(ctx, filepath.Join(b.Sandbox.Root(), "bin", "kubectl-tailnet"), args...).CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("%w\n%s", err, output)
		}
		return string(output), nil
	}
	// identities returns all that has to stay as it is. The old operator's own device does not.
	identities := func(ctx context.Context) []string {
		GinkgoHelper()
		var all []string
		for _, device := range must(b.Sandbox.AdminAPI().Devices().List(ctx)) {
			if strings.HasPrefix(device.Name, old.Name) {
				all = append(all, fmt.Sprint(device.NodeID, device.Name, device.Addresses, device.Tags))
			}
		}
		for _, service := range must(b.Sandbox.AdminAPI().Services().List(ctx)) {
			all = append(all, fmt.Sprint(service.Name, service.Addrs, service.Tags))
		}
		for _, query := range [][]string{
			{"statefulsets", `-o=jsonpath={range .items[*]}{.metadata.name} {.metadata.uid} {.spec.selector}{"\n"}{end}`},
			{"secrets", "-l=tailscale.com/secret-type=certs", `-o=jsonpath={range .items[*]}{.data.tls\.crt}{"\n"}{end}`},
			{"services", "-l=tailscale.com/svc-type=egress", "-o=jsonpath={..clusterIP}"},
			{"service", "nameserver", "-o=jsonpath={.spec.clusterIP}"},
		} {
			all = append(all, must(b.Kubectl(ctx, "", append([]string{"-n", rig.ProxyNamespace, "get"}, query...)...)).Stdout)
		}
		return all
	}

	BeforeAll(func(ctx context.Context) {
		if must(peer.Binary()) == "" {
			Skip("PEER names no binary of Tailscale's operator: see docs/sandbox.md")
		}
		second := must(cluster.Sandbox.Cluster("b"))
		DeferCleanup(second.Down)
		Expect(second.UpWithPeer(ctx)).To(Succeed())
		b = must(rig.Open("b"))
		old = must(b.NewNamespace(ctx, "old"))
		must(b.Kubectl(ctx, "", "-n", rig.ProxyNamespace, "create", "secret", "generic", "other",
			"--from-literal=client_id="+sandbox.ClientID, "--from-literal=client_secret="+sandbox.ClientSecret))
		must(old.Apply(ctx, rig.Echo("web"), fmt.Sprintf(oneOfEachKind, sandbox.APIURL, b.Cluster.ServiceRanges()[0]),
			rig.UpstreamGroup("ingress"), rig.UpstreamIngress("site", false), rig.GroupLoadBalancer("shared"), egressOnGroup("laptop", sandbox.LaptopFQDN),
			rig.LoadBalancer("single", ""), rig.ForwardingIngress("alone"), egressService("own", "tailnet-fqdn", sandbox.LaptopFQDN)))
		must(old.Apply(ctx, `{apiVersion: tailscale.com/v1alpha1, kind: ProxyGroupPolicy, metadata: {name: all}, spec: {ingress: [$NS], egress: [$NS-out]}}`))

		var web corev1.Service
		Expect(b.Client.Get(ctx, old.Key("web"), &web)).To(Succeed())
		groups = map[string]rig.Request{
			"Ingress on a group": b.Get("https://" + old.FQDN("site")),
			"Service on a group": b.Get("http://" + old.FQDN("shared")),
			"egress on a group":  old.GetService("tcp4", "laptop"),
		}
		singles = map[string]rig.Request{
			"single Service": b.Get("http://" + old.FQDN("single")),
			"single Ingress": b.Get("https://" + old.FQDN("alone")),
			"single egress":  old.GetService("tcp4", "own"),
			"Connector":      b.Get("http://" + web.Spec.ClusterIP),
			"nameserver": func(ctx context.Context) error {
				var nameserver corev1.Service
				if err := b.Client.Get(ctx, client.ObjectKey{Namespace: rig.ProxyNamespace, Name: "nameserver"}, &nameserver); err != nil {
					return err
				}
				_, err := b.Resolve(ctx, nameserver.Spec.ClusterIP, sandbox.LaptopFQDN)
				return err
			},
		}
		for _, requests := range []map[string]rig.Request{singles, groups} {
			for name, request := range requests {
				// It waits for kubelet's timer, up to twice in a row.
				Eventually(ctx, request).WithTimeout(2*rig.Timeout).Should(Succeed(), name)
			}
		}
		// Its status counts the replicas that have caught up, and one that has not could not take over.
		for name, message := range map[string]string{"shared": "2/2", "laptop": "2 out of 2"} {
			Eventually(ctx, old.Kubectl).WithArguments("get", "service", name, "-o=jsonpath={.status.conditions[*].message}").
				Should(HaveField("Stdout", ContainSubstring(message)))
		}
	})

	JustAfterEach(func(ctx context.Context) {
		if CurrentSpecReport().Failed() && old != nil {
			old.Diagnose(ctx, GinkgoWriter)
		}
	})

	It("keeps every device, address and certificate, and the groups serving", func(ctx context.Context) {
		before := identities(ctx)
		Expect(plugin(ctx, "migrate")).Error().To(MatchError(And(ContainSubstring("keeps "+old.FQDN("single")), ContainSubstring("is not installed"))))
		Expect(b.Cluster.Up(ctx)).To(Succeed())
		must(b.Kubectl(ctx, "", "-n", rig.OperatorNamespace, "delete", "secret", "operator-oauth"))
		_, err := b.Undeploy(ctx)
		Expect(err).To(MatchError(ContainSubstring("shares the CRDs")))

		var pods corev1.PodList
		Expect(b.Client.List(ctx, &pods, client.InNamespace(rig.ProxyNamespace))).To(Succeed())
		changes := must(b.Client.Watch(ctx, &corev1.PodList{}, client.InNamespace(rig.ProxyNamespace),
			&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: pods.ResourceVersion}}))
		starts := make(chan map[string]int32, 1)
		go func() { starts <- countStarts(changes) }()

		tallies := whileRepeating(ctx, groups, func() {
			whileRepeating(ctx, singles, func() { AddReportEntry("migrate", must(plugin(ctx, "migrate", "--yes", "--timeout=5m"))) })
		})
		changes.Stop()
		Expect(tallies).To(surviveHandOvers(2))
		Expect(<-starts).To(And(HaveKey(old.Name+"-0"), HaveEach(BeEquivalentTo(1))))
		Expect(identities(ctx)).To(Equal(before))
	})

	It("leaves a sound install, with nothing of the old one", func(ctx context.Context) {
		Eventually(ctx, plugin).WithArguments("status").Should(MatchRegexp(`^NAMESPACE.*\n(.* Ready\n){9}$`))
		// The stub is the user's to add, under either operator.
		Expect(plugin(ctx, "doctor")).Error().To(MatchError(And(MatchRegexp(`broken\] +DNS stub`), ContainSubstring("1 of"))))
		left := must(b.Kubectl(ctx, "", "-n", rig.ProxyNamespace, "get", "-o=name",
			"-l=app.kubernetes.io/managed-by!=tailnet-operator,app.kubernetes.io/name!=tailnet-operator",
			"deployments,statefulsets,services,endpointslices,secrets,configmaps,roles,rolebindings,serviceaccounts,validatingadmissionpolicies"))
		Expect(strings.Fields(left.Stdout)).To(ConsistOf("configmap/kube-root-ca.crt", "serviceaccount/default"))
	})

	It("takes what it adopted off the tailnet when that is deleted", func(ctx context.Context) {
		Expect(old.Delete(ctx)).To(Succeed())
		Eventually(ctx, b.Footprint).ShouldNot(HaveKey(MatchRegexp(`^(device|service|StatefulSet|Secret|Service) .*(old-|ts-|operator|nameserver)`)))
	})
})

// countStarts returns, by name, how often Pods were created or their containers restarted, once a watch has ended.
func countStarts(changes watch.Interface) map[string]int32 {
	starts, restarts := map[string]int32{}, map[types.UID]int32{}
	for change := range changes.ResultChan() {
		pod, ok := change.Object.(*corev1.Pod)
		if !ok {
			continue
		}
		if change.Type == watch.Added {
			starts[pod.Name]++
			restarts[pod.UID] = 0
		}
		if counted, isNew := restarts[pod.UID]; isNew && len(pod.Status.ContainerStatuses) > 0 {
			restarts[pod.UID] = pod.Status.ContainerStatuses[0].RestartCount
			starts[pod.Name] += restarts[pod.UID] - counted
		}
	}
	return starts
}

// oneOfEachKind takes the tailnet's URL and a route.
const oneOfEachKind = `
apiVersion: tailscale.com/v1alpha1
kind: ProxyClass
metadata: {name: $NS}
spec:
  metrics: {enable: true}
  statefulSet: {pod: {tailscaleContainer: {resources: {requests: {cpu: 250m}}}}}
---
apiVersion: tailscale.com/v1alpha1
kind: Tailnet
metadata: {name: $NS}
spec: {loginUrl: %q, credentials: {secretName: other}}
---
apiVersion: tailscale.com/v1alpha1
kind: Connector
metadata: {name: $NS}
spec: {tailnet: $NS, subnetRouter: {advertiseRoutes: [%s]}}
---
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: $NS-out}
spec: {type: egress, proxyClass: $NS}
---
apiVersion: tailscale.com/v1alpha1
kind: DNSConfig
metadata: {name: $NS}
spec: {nameserver: {}}`
