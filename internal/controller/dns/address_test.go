// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package dns_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/uninstallrequest"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var _ = Describe("The nameserver's address", func() {
	const ip, elsewhere = "10.96.0.63", "10.200.0.63"
	var svc *corev1.Service
	restored := func(recorded string) *dnsv1alpha1.DNSConfig {
		config := dnsConfig(dnsv1alpha1.DNSConfigSpec{})
		config.Annotations = fixture.Annotations{dnsv1alpha1.AnnotationNameserverIP: recorded}
		return config
	}
	// restoreService creates the Service with no DNSConfig, and with a ClusterIP that is allocated anew.
	restoreService := func() {
		GinkgoHelper()
		svc = workload.Nameserver{Owner: workload.NameserverOwner(env.Namespace), Namespace: testenv.ProxyNamespace}.Service()
		svc.Annotations[meta.AnnotationOrphanedSince] = "2020-01-01T00:00:00Z"
		env.Create(svc)
		env.AwaitQuiet()
		Expect(env.Refresh(svc)).To(Succeed())
	}
	expectAt := func(config *dnsv1alpha1.DNSConfig, address OmegaMatcher) {
		GinkgoHelper()
		Eventually(func(g Gomega) {
			g.Expect(env.Object(svc)()).To(And(HaveField("Spec.ClusterIP", address), HaveField("Annotations", Not(HaveKey(meta.AnnotationOrphanedSince)))))
			g.Expect(env.Object(config)()).To(And(
				HaveField("Status.Nameserver", Equal(&dnsv1alpha1.NameserverStatus{IP: svc.Spec.ClusterIP})),
				HaveField("Annotations", HaveKeyWithValue(dnsv1alpha1.AnnotationNameserverIP, svc.Spec.ClusterIP))))
		}).Should(Succeed())
	}

	BeforeEach(func() { svc = &corev1.Service{ObjectMeta: fixture.InProxyNamespace("nameserver")} })

	It("comes back with a DNSConfig that was restored alone, in upstream's group", func() {
		env.Create(&compatv1alpha1.DNSConfig{ObjectMeta: restored(ip).ObjectMeta})
		expectAt(dnsConfig(dnsv1alpha1.DNSConfigSpec{}), Equal(ip))
		Expect(svc.Labels).To(HaveKeyWithValue("velero.io/exclude-from-backup", "true"))
	})

	It("comes back although the Service was restored with another", func() {
		restoreService()
		config := restored(ip)
		env.Create(config)
		expectAt(config, Equal(ip))
	})

	DescribeTable("is replaced, with a warning, if it cannot be had", func(recorded, why string, withService bool) {
		holder := env.Service("holder", nil)
		holder.Spec.ClusterIP = ip
		env.Create(holder)
		address := Not(Equal(recorded))
		if withService {
			restoreService()
			address = Equal(svc.Spec.ClusterIP)
		}
		config := restored(recorded)
		env.Create(config)
		expectAt(config, address)
		Eventually(env.Events(config)).Should(ContainElement(And(HaveField("Type", corev1.EventTypeWarning),
			HaveField("Reason", dnsv1alpha1.ReasonNameserverIPChanged), HaveField("Note", fixture.Mention(recorded, why, svc.Spec.ClusterIP)))))
	},
		Entry("in another Service range", elsewhere, "Service range", false),
		Entry("because it is taken", ip, "/holder", false),
		Entry("by that of a restored Service", ip, "/holder", true),
	)

	It("is not replaced if the spec pins it", func() {
		config := restored(elsewhere)
		config.Spec.Nameserver.Service = &dnsv1alpha1.NameserverService{ClusterIP: elsewhere}
		env.Create(config)
		env.AwaitNotReady(config, meta.ReasonRejected, elsewhere)
	})

	DescribeTable("is kept when the DNSConfig vanishes", func(suffix string) {
		config := dnsConfig(dnsv1alpha1.DNSConfigSpec{})
		env.Create(config)
		env.AwaitNotReady(config, meta.ReasonProxyStarting)
		first := config.Status.Nameserver.IP
		env.WhileManagerIsDown(func() {
			env.Edit(config, func() { config.Finalizers = nil })
			env.Delete(config)
		})
		env.AwaitGone(&appsv1.Deployment{ObjectMeta: fixture.InProxyNamespace("nameserver")})
		Eventually(env.Object(svc)).Should(HaveField("Annotations", HaveKey(meta.AnnotationOrphanedSince)))

		fromGit := &dnsv1alpha1.DNSConfig{ObjectMeta: metav1.ObjectMeta{Name: config.Name + suffix}}
		env.Create(fromGit)
		expectAt(fromGit, Equal(first))
	}, Entry("for one of the same name", ""), Entry("for one of another name", "-next"))

	It("is given up once --orphan-grace has passed", func() {
		restoreService()
		created := svc.CreationTimestamp.Time
		env.RestartManagerWith("--orphan-grace=4s")
		env.AwaitGone(svc)
		Expect(time.Since(created)).To(BeNumerically(">=", 4*time.Second))
	})

	It("is given up at once in a drain", func() {
		restoreService()
		env.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.OperatorNamespace, Name: uninstallrequest.Name}})
		env.AwaitGone(svc)
	})
})
