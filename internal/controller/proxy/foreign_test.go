// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("Someone else's object", Label("faults"), func() {
	It("is neither adopted nor deleted by a Connector, a group or a policy that needs its name", func() {
		service := func(name string) client.Object {
			svc := env.Service("", nil)
			svc.ObjectMeta = fixture.InProxyNamespace(name)
			return svc
		}
		class := env.ProxyClass(proxyv1alpha1.ProxyClassSpec{
			Metrics:         &proxyv1alpha1.Metrics{Enable: true},
			StaticEndpoints: &proxyv1alpha1.StaticEndpoints{NodePort: proxyv1alpha1.NodePortEndpoints{Ports: []proxyv1alpha1.PortRange{{Port: 30040, EndPort: 30049}}}},
		})
		metrics, nodePort, budget, group := router("a"), router("b"), env.IngressGroup(hostname("pdb"), 2), env.EgressGroup(hostname("out"), 1)
		metrics.Spec.ProxyClass, nodePort.Spec.ProxyClass = class.Name, class.Name
		policy := &proxyv1alpha1.ProxyGroupPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "main"}}
		// With no binding, it has no effect.
		admission := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: metav1.ObjectMeta{Name: "tailnet-operator-tenancy"}, Spec: admissionv1.ValidatingAdmissionPolicySpec{
			Validations: []admissionv1.Validation{{Expression: "true"}},
			MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}}}},
		}}
		// This one has our label, as a copy of a group's would, so the operator's cache shows it.
		table := &corev1.ConfigMap{ObjectMeta: fixture.InProxyNamespace(group.Name() + "-egress-config")}
		table.Labels = map[string]string{"app.kubernetes.io/managed-by": "tailnet-operator"}

		foreign := map[client.Object]client.Object{
			metrics:                service(env.FleetOf(metrics).Name() + "-metrics"),
			nodePort:               service(env.FleetOf(nodePort).Replica(0).Name + "-nodeport"),
			budget.Object:          &policyv1.PodDisruptionBudget{ObjectMeta: fixture.InProxyNamespace(budget.Name())},
			egressVia(group, "db"): table,
			policy:                 admission,
		}
		env.Create(class, table, group.Object)
		versions := map[client.Object]string{}
		for owner, obj := range foreign {
			if obj != table {
				env.Create(obj)
			}
			env.Create(owner)
			versions[obj] = obj.GetResourceVersion()
		}
		for owner, obj := range foreign {
			env.AwaitNotReady(owner, meta.ReasonNameTaken, obj.GetName())
			env.Delete(owner)
		}
		env.Delete(group.Object)
		env.AwaitGone(group.Object)
		for owner := range foreign {
			env.AwaitGone(owner)
		}
		env.AwaitQuiet()
		for obj, version := range versions {
			Expect(env.Object(obj)()).To(HaveField("ResourceVersion", version))
		}
	})

	It("is neither adopted nor deleted for having the name of a ServiceMonitor", func() {
		crd, monitor := &unstructured.Unstructured{}, &unstructured.Unstructured{}
		Expect(yaml.Unmarshal([]byte(serviceMonitorCRD), crd)).To(Succeed())
		class := env.ProxyClass(proxyv1alpha1.ProxyClassSpec{Metrics: &proxyv1alpha1.Metrics{Enable: true}})
		env.Create(crd, class)
		_, fleet := exposed(fixture.Annotations{keyProxyClass: class.Name})
		metrics := &corev1.Service{ObjectMeta: fixture.InProxyNamespace(fleet.Name() + "-metrics")}
		Expect(env.Refresh(metrics)).To(Succeed())
		monitor.SetGroupVersionKind(workload.ServiceMonitorKind)
		monitor.SetNamespace(metrics.Namespace)
		monitor.SetName(metrics.Name)
		Eventually(func() error { return env.Client.Create(GinkgoT().Context(), monitor) }).Should(Succeed())
		version := monitor.GetResourceVersion()

		env.Edit(class, func() { class.Spec.Metrics.ServiceMonitor = &proxyv1alpha1.ServiceMonitor{Enable: true} })
		env.AwaitEvent(metrics, meta.ReasonNameTaken, "ServiceMonitor")
		Expect(env.WritesDuring(func() {
			env.Edit(class, func() { class.Spec.Metrics.ServiceMonitor = nil })
		})).NotTo(ContainElement(HaveField("Resource", "servicemonitors")))
		Expect(env.Object(monitor)()).To(HaveField("GetResourceVersion()", version))
	})
})
