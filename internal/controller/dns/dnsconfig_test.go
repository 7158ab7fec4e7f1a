// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package dns_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("A DNSConfig", func() {
	service := func() *corev1.Service { return &corev1.Service{ObjectMeta: fixture.InProxyNamespace("nameserver")} }

	It("shows its address, is Ready while a Pod is, and leaves nothing behind", func() {
		config, svc := dnsConfig(dnsv1alpha1.DNSConfigSpec{}), service()
		env.Create(config)
		env.AwaitNotReady(config, meta.ReasonProxyStarting, "tailscale/nameserver")
		Expect(env.Object(svc)()).To(HaveField("Spec.ClusterIP", config.Status.Nameserver.IP))
		table, _, err := env.Kubectl("", "get", "dc")
		Expect(table, err).To(fixture.Mention("NAMESERVERIP", svc.Spec.ClusterIP))

		pod := startNameserver()
		Expect(pod.Spec.Containers[0].Image).To(Equal("example.com/operator:v1"))
		env.AwaitReady(config)
		Expect(config.Status.Conditions).To(fixture.HaveCondition("NameserverReady", metav1.ConditionTrue, "NameserverCreated"))
		Eventually(published).Should(BeEmpty())

		setCondition(pod, corev1.PodCondition{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "no node fits",
		})
		env.AwaitNotReady(config, meta.ReasonPodFailing, pod.Name, "no node fits")

		env.Delete(config)
		for _, obj := range []client.Object{
			config, svc, recordsConfigMap(), &appsv1.Deployment{ObjectMeta: svc.ObjectMeta}, &corev1.ServiceAccount{ObjectMeta: svc.ObjectMeta},
		} {
			env.AwaitGone(obj)
		}
	})

	It("runs Pods that pass Pod Security's restricted level", func(ctx SpecContext) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: env.Namespace}}
		env.Edit(namespace, func() { namespace.Labels["pod-security.kubernetes.io/enforce"] = "restricted" })
		env.Create(dnsConfig(dnsv1alpha1.DNSConfigSpec{}), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "nameserver"}})
		pod := nameserverPod()
		pod.Namespace = env.Namespace
		admit := func(pod *corev1.Pod) error { return env.Client.Create(ctx, pod.DeepCopy(), client.DryRunAll) }

		loose := pod.DeepCopy()
		loose.Spec.Containers[0].SecurityContext = nil
		Eventually(admit).WithArguments(loose).Should(MatchError(ContainSubstring("violates PodSecurity")))
		Eventually(admit).WithArguments(pod).Should(Succeed())
	})

	It("is mirrored from upstream's group, and a second is refused in either", func(ctx SpecContext) {
		original := &compatv1alpha1.DNSConfig{ObjectMeta: metav1.ObjectMeta{Name: env.Namespace}}
		env.Create(original)
		startNameserver()
		env.AwaitReady(original)
		twin := dnsConfig(dnsv1alpha1.DNSConfigSpec{})
		Expect(env.Object(twin)()).To(HaveField("Status.Nameserver", And(Not(BeNil()), Equal(original.Status.Nameserver))))

		second := metav1.ObjectMeta{Name: "second"}
		for _, obj := range []client.Object{&dnsv1alpha1.DNSConfig{ObjectMeta: second}, &compatv1alpha1.DNSConfig{ObjectMeta: second}} {
			Expect(env.Client.Create(ctx, obj, client.DryRunAll)).To(MatchError(fixture.Mention("one DNSConfig", original.Name)))
		}
		Expect(env.TryEdit(original, func() { original.Spec.Zones = []string{"cluster.local"} })).To(MatchError(ContainSubstring("spec.zones[0]")))

		env.Delete(original)
		env.AwaitGone(twin)
		env.AwaitGone(service())
	})

	It("waits for one that is being deleted, and then takes over", func() {
		first := &dnsv1alpha1.DNSConfig{ObjectMeta: metav1.ObjectMeta{Name: "first", Finalizers: []string{"example.com/hold"}}}
		env.Create(first)
		env.AwaitNotReady(first, meta.ReasonProxyStarting)
		env.Delete(first)
		second := dnsConfig(dnsv1alpha1.DNSConfigSpec{})
		env.Create(second)
		env.AwaitNotReady(second, dnsv1alpha1.ReasonMultipleDNSConfigs, `"first"`)

		env.Edit(first, func() { controllerutil.RemoveFinalizer(first, "example.com/hold") })
		startNameserver()
		env.AwaitReady(second)
	})

	It("keeps its ClusterIP through every edit, and when the Service is deleted", func() {
		const ip = "10.96.0.53"
		config, _ := running(dnsv1alpha1.DNSConfigSpec{Nameserver: dnsv1alpha1.Nameserver{Service: &dnsv1alpha1.NameserverService{ClusterIP: ip}}})
		svc := service()
		Expect(env.Refresh(svc)).To(Succeed())
		uid := svc.UID
		for _, edit := range []func(){
			func() { config.Spec.Nameserver.Service.ClusterIP = "10.96.0.54" },
			func() { config.Spec.Nameserver.Service = nil },
			func() { config.Spec.Zones = []string{"vpn.example"} },
			func() { config.Spec.Nameserver.Image = &dnsv1alpha1.NameserverImage{Tag: "unstable"} },
		} {
			env.Edit(config, edit)
			env.AwaitReady(config)
			Expect(config.Status.Nameserver.IP).To(Equal(ip))
			Expect(env.Object(svc)()).To(And(HaveField("UID", uid), HaveField("Spec.ClusterIP", ip)))
		}
		Expect(deployment().Spec.Template.Spec.Containers).To(ConsistOf(
			And(HaveField("Image", "tailscale/k8s-nameserver:unstable"), HaveField("Command", BeEmpty()), HaveField("Args", BeEmpty()))))

		env.Edit(config, func() { config.Spec.Nameserver.Replicas = new(int32(0)) })
		env.AwaitNotReady(config, meta.ReasonNoReplicas)
		env.Delete(svc)
		Eventually(env.Object(svc)).Should(And(HaveField("UID", Not(Equal(uid))), HaveField("Spec.ClusterIP", ip)))
	})
})
