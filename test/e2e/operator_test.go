// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"maps"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
)

// The specs share one proxy of each sort, and take the operator from running to removed.
var _ = Describe("The operator", Ordered, Serial, func() {
	var requests map[string]rig.Request
	var egressGroup client.ObjectKey

	BeforeAll(func(ctx context.Context) {
		useNamespace(ctx, "operator")
		// This runs before the namespace's clean-up, which needs the CRDs.
		DeferCleanup(cluster.Cluster.Up)
		egressGroup = client.ObjectKey{Name: ns.Name + "-out"}
		must(ns.Apply(ctx, rig.Echo("web"), exposedService("single", ""), rig.IngressGroup(""), rig.GroupIngress("site", false), `
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: $NS-out}
spec: {type: egress, replicas: 1}`, egressOnGroup("laptop", sandbox.LaptopFQDN)))
		Eventually(ctx, ns.GroupReady).WithArguments(int32(2)).Should(Succeed())
		readyService(ctx, "single")
		readyService(ctx, "laptop")
		requests = map[string]rig.Request{
			"single proxy":  cluster.Get("http://" + ns.FQDN("single")),
			"ingress group": cluster.Get("https://" + ns.FQDN("site")),
			"egress group":  ns.GetService("tcp", "laptop"),
		}
		for _, request := range requests {
			Eventually(ctx, request).Should(Succeed())
		}
	})

	restarts := func(ctx context.Context) map[types.UID]int32 {
		all := map[types.UID]int32{}
		for _, owner := range []client.ObjectKey{ns.Key("single"), ns.Group(), egressGroup} {
			maps.Copy(all, must(cluster.Restarts(ctx, owner)))
		}
		return all
	}
	// expectUndisturbed ends by having the operator serve something new, so that it has seen all that it might disturb.
	expectUndisturbed := func(ctx context.Context, newcomer string, disrupt func()) {
		GinkgoHelper()
		before := restarts(ctx)
		Expect(whileRepeating(ctx, requests, func() {
			disrupt()
			must(ns.Apply(ctx, rig.GroupIngress(newcomer, false)))
			Eventually(ctx, cluster.Fetch).WithArguments("https://" + ns.FQDN(newcomer)).Should(beAnsweredBy("web"))
			Eventually(ctx, cluster.OperatorSettled).Should(Succeed())
		})).To(HaveEach(HaveField("Lost", BeEmpty())))
		Expect(restarts(ctx)).To(Equal(before))
	}
	awaitRestarted := func(ctx context.Context, killed corev1.Pod) {
		GinkgoHelper()
		Eventually(ctx, cluster.OperatorPods).Should(ContainElement(And(HaveField("UID", killed.UID), HaveField("Status.ContainerStatuses",
			ConsistOf(And(HaveField("RestartCount", killed.Status.ContainerStatuses[0].RestartCount+1), HaveField("Ready", true)))))))
	}

	It("drops no traffic and rolls no Pod when its leader is killed", long, func(ctx context.Context) {
		Eventually(ctx, cluster.OperatorSettled).Should(Succeed())
		Expect(cluster.OperatorPods(ctx)).To(HaveLen(2))
		leader := must(cluster.Leader(ctx))
		expectUndisturbed(ctx, "after-leader", func() {
			Expect(cluster.KillOperator(ctx, leader)).To(Succeed())
			awaitRestarted(ctx, *leader)
		})
	})

	It("drops no traffic and rolls no Pod when all of it is killed, and then restarted", func(ctx context.Context) {
		expectUndisturbed(ctx, "after-all", func() {
			pods := must(cluster.OperatorPods(ctx))
			for _, pod := range pods {
				Expect(cluster.KillOperator(ctx, &pod)).To(Succeed())
			}
			for _, pod := range pods {
				awaitRestarted(ctx, pod)
			}
			must(cluster.Kubectl(ctx, "", "-n", rig.OperatorNamespace, "rollout", "restart", "deployment", rig.OperatorDeployment))
			Eventually(ctx, cluster.OperatorSettled).Should(Succeed())
		})
	})

	It("leaves everything serving when it is removed with KEEP_DEVICES, and takes it over again", func(ctx context.Context) {
		device := must(cluster.Device(ctx, ns.FQDN("single")))
		expectUndisturbed(ctx, "after-return", func() {
			must(cluster.Undeploy(ctx, "KEEP_DEVICES=true"))
			Expect(cluster.OperatorPods(ctx)).To(BeEmpty())
			var svc corev1.Service
			Expect(cluster.Client.Get(ctx, ns.Key("single"), &svc)).To(Succeed())
			Expect(svc.Finalizers).To(BeEmpty())
			_, err := cluster.Undeploy(ctx)
			Expect(err).To(MatchError(ContainSubstring("The operator is not running")))
			Expect(cluster.Cluster.Up(ctx)).To(Succeed())
		})
		Expect(cluster.Device(ctx, ns.FQDN("single"))).To(HaveField("NodeID", device.NodeID))
	})

	It("replaces a device that is deleted in the admin console, and reports an egress target that vanishes", long, func(ctx context.Context) {
		target := `
apiVersion: v1
kind: Service
metadata: {name: target, annotations: {tailscale.com/expose: "true"}}
spec: {selector: {app: web}, ports: [{port: 8080}]}`
		must(ns.Apply(ctx, target))
		readyService(ctx, "target")
		must(ns.Apply(ctx, egressOnGroup("shared", ns.FQDN("target")), egressService("own", "tailnet-fqdn", ns.FQDN("target"))))
		for _, name := range []string{"shared", "own"} {
			readyService(ctx, name)
			Eventually(ctx, ns.GetService("tcp4", name)).Should(Succeed())
		}

		groupPods, lost := must(cluster.Restarts(ctx, egressGroup)), must(cluster.Device(ctx, ns.FQDN("single")))
		must(ns.Kubectl(ctx, "delete", "service", "target"))
		Expect(cluster.Sandbox.AdminAPI().Devices().Delete(ctx, lost.NodeID)).To(Succeed())
		for _, name := range []string{"shared", "own"} {
			Eventually(ctx, readyCondition).WithArguments(name).Should(blame(meta.ReasonTargetUnresolved, ns.FQDN("target")))
		}
		Expect(requests["egress group"](ctx)).To(Succeed())

		must(ns.Apply(ctx, target))
		Eventually(ctx, requests["single proxy"]).Should(Succeed())
		Expect(must(cluster.Device(ctx, ns.FQDN("single"))).NodeID).NotTo(Equal(lost.NodeID))
		for _, name := range []string{"shared", "own"} {
			Eventually(ctx, ns.GetService("tcp4", name)).Should(Succeed())
			readyService(ctx, name)
		}
		Expect(cluster.Restarts(ctx, egressGroup)).To(Equal(groupPods))
	})

	It("takes everything off the tailnet when it is removed, and leaves users' objects and the proxies' namespace", func(ctx context.Context) {
		Expect(cluster.Undeploy(ctx)).To(ContainSubstring("Waiting for"))
		Expect(added(ctx)).NotTo(ContainElement(MatchRegexp(`^(device|service|key|Secret|StatefulSet) `)))
		Eventually(ctx, added).Should(BeEmpty())

		for name, obj := range map[string]client.Object{"single": &corev1.Service{}, "laptop": &corev1.Service{}, "site": &networkingv1.Ingress{}} {
			Expect(cluster.Client.Get(ctx, ns.Key(name), obj)).To(Succeed())
			Expect(obj.GetFinalizers()).To(BeEmpty())
		}
		left := must(cluster.Kubectl(ctx, "", "get", "namespaces,crds,validatingwebhookconfigurations,clusterroles", "-o", "name")).Stdout
		Expect(left).To(And(ContainSubstring("namespace/tailscale\n"), Not(ContainSubstring("tailscale.com")), Not(ContainSubstring("tailnet-operator"))))
	})
})

func egressOnGroup(name, fqdn string) string {
	return strings.Replace(rig.GroupEgress(name, "tailnet-fqdn", fqdn, "placeholder"), "proxy-group: $NS", "proxy-group: $NS-out", 1)
}
