// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/golden"
)

func parseClass(g Gomega, text string) proxyv1alpha1.ProxyClassSpec {
	var class proxyv1alpha1.ProxyClassSpec
	g.Expect(yaml.UnmarshalStrict([]byte("{"+text+"}"), &class)).To(Succeed())
	return class
}

// podOf returns a fleet's Pod, and fails if building it changes the class.
func podOf(g Gomega, fleet workload.DesiredFleet) corev1.PodSpec {
	pristine := fleet.Class.DeepCopy()
	var set client.Object
	g.Expect(fleet.Objects()).To(ContainElement(BeAssignableToTypeOf(&appsv1.StatefulSet{}), &set))
	g.Expect(&fleet.Class).To(Equal(pristine))
	return set.(*appsv1.StatefulSet).Spec.Template.Spec
}

var exposed = workload.ExposeName("db.example.com")

// A change to one of these files restarts every proxy of its kind when the operator is upgraded.
func TestObjectsOfEachMode(t *testing.T) {
	g := NewWithT(t)
	for name, networking := range map[string]string{
		"userspace":                 "mode: Userspace",
		"capabilities":              "mode: Capabilities",
		"capabilities-unprivileged": "mode: Capabilities, tunResource: example.com/tun, forwarding: PodSysctl",
	} {
		golden.Check(t, "pod-"+name, podOf(g, newFleet(exposed, parseClass(g, "networking: {"+networking+"}"))))
	}
}

func TestTheClassBeatsTheOperatorsModeWhichBeatsTheRoles(t *testing.T) {
	g := NewWithT(t)
	fleet := newFleet(workload.Ingress(false), proxyv1alpha1.ProxyClassSpec{})
	g.Expect(fleet.Mode()).To(Equal(proxyv1alpha1.NetworkingUserspace))
	fleet.Networking = proxyv1alpha1.NetworkingPrivileged
	g.Expect(fleet.Mode()).To(Equal(proxyv1alpha1.NetworkingPrivileged))
	fleet.Class = parseClass(g, "networking: {mode: Capabilities}")
	g.Expect(fleet.Mode()).To(Equal(proxyv1alpha1.NetworkingCapabilities))
}

func TestOnlyLegacyIptablesGetsRawSockets(t *testing.T) {
	g := NewWithT(t)
	for firewall, want := range map[string][]corev1.Capability{"nftables": {"NET_ADMIN"}, "iptables": {"NET_ADMIN", "NET_RAW"}} {
		fleet := newFleet(exposed, parseClass(g, "networking: {mode: Capabilities, tunResource: example.com/tun}"))
		fleet.FirewallMode = firewall
		g.Expect(podOf(g, fleet).Containers[0].SecurityContext.Capabilities.Add).To(Equal(want), firewall)
	}
}

func TestCapabilitiesAddToAClassesLimitsAndSysctls(t *testing.T) {
	g := NewWithT(t)
	withPod := func(fields string) corev1.PodSpec {
		return podOf(g, newFleet(exposed, parseClass(g,
			"networking: {mode: Capabilities, tunResource: example.com/tun, forwarding: PodSysctl}, statefulSet: {pod: {"+fields+"}}")))
	}
	pod := withPod("securityContext: {fsGroup: 7, sysctls: [{name: net.ipv4.tcp_syncookies, value: '1'}]}, " +
		"tailscaleContainer: {resources: {limits: {memory: 1Gi}}}")
	g.Expect(pod.InitContainers).To(BeEmpty())
	g.Expect(pod.Containers[0].Resources.Limits).To(Equal(corev1.ResourceList{"memory": resource.MustParse("1Gi"), "example.com/tun": resource.MustParse("1")}))
	g.Expect(pod.SecurityContext).To(And(HaveField("FSGroup", HaveValue(BeEquivalentTo(7))), HaveField("Sysctls", ConsistOf(
		HaveField("Name", "net.ipv4.tcp_syncookies"), HaveField("Name", "net.ipv4.ip_forward"), HaveField("Name", "net.ipv6.conf.all.forwarding")))))

	// That is the choice for nodes with no IPv6.
	g.Expect(withPod("securityContext: {sysctls: [{name: net.ipv4.ip_forward, value: '1'}]}").SecurityContext.Sysctls).To(HaveLen(1))
	g.Expect(withPod("securityContext: {sysctls: [{name: net.ipv6.conf.all.forwarding, value: '0'}]}").SecurityContext.Sysctls).To(HaveLen(1))
}

func TestAClassesContainerContextReplacesThatOfAnyMode(t *testing.T) {
	g := NewWithT(t)
	for _, mode := range []string{"Privileged", "Capabilities", "Userspace"} {
		class := parseClass(g, "networking: {mode: "+mode+"}, statefulSet: {pod: {tailscaleContainer: {securityContext: {runAsUser: 7}}}}")
		g.Expect(podOf(g, newFleet(exposed, class)).Containers[0].SecurityContext).To(Equal(&corev1.SecurityContext{RunAsUser: new(int64(7))}), mode)
	}
}

func TestUserspaceRefusesOnlyWhatNeedsTheKernel(t *testing.T) {
	g := NewWithT(t)
	class := parseClass(g, "networking: {mode: Userspace}")
	for _, role := range []workload.Role{exposed, workload.Ingress(false), workload.IngressGroup(), workload.Connector(true)} {
		g.Expect(newFleet(role, class).CheckMode()).To(Succeed())
	}
	for _, role := range []workload.Role{workload.EgressFQDN("db.example.ts.net"), workload.EgressGroup(), workload.Ingress(true)} {
		g.Expect(newFleet(role, class).CheckMode()).To(HaveField("Reason", meta.ReasonNeedsKernel))
	}
}
