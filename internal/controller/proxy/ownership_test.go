// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var _ = Describe("What the operator did not make", func() {
	DescribeTable("is left alone, even with a name that a proxy needs",
		func(foreign func(fixture.Fleet) client.Object) {
			svc := env.ExternalName("out", fixture.Annotations{keyTailnetIP: "100.64.9.9"})
			obj := foreign(env.FleetOf(svc))
			env.Create(obj, svc)
			version := obj.GetResourceVersion()
			env.AwaitNotReady(svc, meta.ReasonNameTaken, obj.GetName())
			Expect(svc.Spec.ExternalName).To(Equal("placeholder"))

			env.Delete(svc)
			env.AwaitGone(svc)
			Expect(env.FleetOf(svc).Remains()).To(BeEmpty())
			Expect(env.Refresh(obj)).To(Succeed())
			Expect(obj.GetResourceVersion()).To(Equal(version))
		},
		Entry("a Secret", func(fleet fixture.Fleet) client.Object {
			return &corev1.Secret{ObjectMeta: fixture.InProxyNamespace(fleet.Replica(0).Name)}
		}),
		Entry("a Role", func(fleet fixture.Fleet) client.Object {
			return &rbacv1.Role{ObjectMeta: fixture.InProxyNamespace(fleet.Name())}
		}),
		Entry("a Service with the labels of Tailscale's own operator", func(fleet fixture.Fleet) client.Object {
			svc := env.Service("", nil)
			svc.ObjectMeta = fleet.Owner.ObjectMeta(testenv.ProxyNamespace, fleet.Name())
			delete(svc.Labels, "app.kubernetes.io/managed-by")
			return svc
		}),
	)

	It("causes no writes if it asks for nothing", func() {
		cloud, ing := env.LoadBalancer("cloud", nil), env.Ingress("shop", nil, fixture.Prefix("/", "web"))
		cloud.Spec.LoadBalancerClass, ing.Spec.IngressClassName = nil, new("nginx")
		Expect(env.WritesDuring(func() { env.Create(env.Service("web", nil), cloud, ing) })).To(BeEmpty())
	})
})

var _ = Describe("While Tailscale's own operator runs", func() {
	It("nothing changes but an Event on what is ours, until it is scaled to zero", func() {
		labels := map[string]string{"app": "operator"}
		upstream := &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: testenv.ProxyNamespace, Name: "operator"},
			Spec: appsv1.DeploymentSpec{
				Selector: &metav1.LabelSelector{MatchLabels: labels},
				Template: corev1.PodTemplateSpec{
					ObjectMeta: metav1.ObjectMeta{Labels: labels},
					Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "operator", Image: "tailscale/k8s-operator:v1.102.5"}}},
				},
			},
		}
		env.Create(upstream)
		svc, cloud := env.LoadBalancer("web", nil), env.LoadBalancer("cloud", nil)
		cloud.Spec.LoadBalancerClass = nil
		writes := env.WritesDuring(func() {
			env.Create(cloud, svc)
			env.AwaitEvent(svc, meta.ReasonRivalOperator, testenv.ProxyNamespace+"/operator")
		})
		Expect(writes).To(ConsistOf(HaveField("Resource", "events")))

		env.Edit(upstream, func() { upstream.Spec.Replicas = new(int32(0)) })
		env.AwaitReady(svc)
	})
})
