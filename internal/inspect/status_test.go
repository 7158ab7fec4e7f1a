// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package inspect_test

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/tailnet-operator/tailnet-operator/api"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/inspect"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// misleading is worded like the operator's messages, and contradicts the objects in these tests.
const misleading = "7 of 9 replicas; on the tailnet as wrong.example.ts.net [100.64.0.1]"

// read returns what a user sees who may list everything, or with tenant only the namespace "shop".
func read(t *testing.T, tenant bool, objects ...client.Object) *inspect.Cluster {
	cluster := fake.NewClientBuilder().WithScheme(api.NewScheme()).WithObjects(objects...).WithInterceptorFuncs(interceptor.Funcs{
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			options := (&client.ListOptions{}).ApplyOptions(opts)
			if tenant && options.Namespace != "shop" {
				return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("tenant"))
			}
			options.FieldSelector = nil // The fake client would need an index.
			return c.List(ctx, list, options)
		},
	}).Build()
	seen, err := inspect.Read(t.Context(), owned.Uncached(cluster), "shop")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return seen
}

func service(annotations map[string]string, status metav1.ConditionStatus, reason meta.Reason) (*corev1.Service, workload.Owner) {
	svc := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Annotations: annotations},
		Spec:       corev1.ServiceSpec{ClusterIP: "10.0.0.1", Ports: []corev1.ServicePort{{Port: 80, Protocol: corev1.ProtocolTCP}}},
		Status:     corev1.ServiceStatus{Conditions: []metav1.Condition{{Type: meta.ConditionReady, Status: status, Reason: string(reason), Message: misleading}}},
	}
	return svc, workload.Owner{Type: workload.OwnerService, NamespacedName: client.ObjectKeyFromObject(svc)}
}

func TestTheNameOfAnExposedServiceComesFromItsStateSecret(t *testing.T) {
	svc, owner := service(map[string]string{"tailscale.com/expose": "true"}, metav1.ConditionTrue, meta.ReasonServing)
	state := workload.DesiredFleet{Settings: workload.Settings{Namespace: "tailscale"}, Owner: owner}.Secret(0, workload.StateSecret)
	state.Data = map[string][]byte{"device_fqdn": []byte("web.example.ts.net.")}
	pod := &corev1.Pod{ObjectMeta: owner.ObjectMeta("tailscale", state.Name)}
	endpoints := &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Labels: map[string]string{discoveryv1.LabelServiceName: "web"}},
		Endpoints:  []discoveryv1.Endpoint{{}},
	}

	g := NewWithT(t)
	g.Expect(read(t, false, svc, state, pod, endpoints).Status()).To(ConsistOf(And(HaveField("URL", "web.example.ts.net"), HaveField("Message", ""))))
	g.Expect(read(t, true, svc, state, pod, endpoints).Status()).To(ConsistOf(And(HaveField("URL", ""), HaveField("Message", misleading))))
	svc.Annotations[meta.AnnotationFQDN] = "web.example.ts.net"
	g.Expect(read(t, true, svc, state, pod, endpoints).Status()).To(ConsistOf(And(HaveField("URL", "web.example.ts.net"), HaveField("Message", ""))))
}

func TestTheReplicasOfAnEgressServiceComeFromItsEndpointSlices(t *testing.T) {
	svc, owner := service(map[string]string{"tailscale.com/tailnet-fqdn": "db.example.ts.net", "tailscale.com/proxy-group": "out"}, metav1.ConditionTrue, meta.ReasonServing)
	svc.Spec.Type, svc.Spec.ClusterIP = corev1.ServiceTypeExternalName, ""
	svc.Status.Conditions = append(svc.Status.Conditions, metav1.Condition{
		Type: proxyv1alpha1.ConditionEgressSvcReady, Status: metav1.ConditionTrue, Reason: string(proxyv1alpha1.ReasonPartiallyReadyToRoute), Message: misleading,
	})
	group := &proxyv1alpha1.ProxyGroup{
		ObjectMeta: metav1.ObjectMeta{Name: "out"}, Spec: proxyv1alpha1.ProxyGroupSpec{Type: proxyv1alpha1.ProxyGroupEgress, Replicas: new(int32(3))},
	}
	slice := func(name, group string, replicas ...types.UID) client.Object {
		s := &discoveryv1.EndpointSlice{ObjectMeta: owner.ObjectMeta("tailscale", name)}
		s.Annotations[workload.AnnotationGroup] = group
		for _, uid := range replicas {
			s.Endpoints = append(s.Endpoints, discoveryv1.Endpoint{TargetRef: &corev1.ObjectReference{UID: uid}})
		}
		return s
	}
	seen := read(t, false, svc, group, slice("ipv4", "out", "a", "b"), slice("ipv6", "out", "a", "b"), slice("former", "old", "c"))
	NewWithT(t).Expect(seen.Status()).To(ContainElement(And(HaveField("Name", "web"), HaveField("Serving", int32(2)), HaveField("Replicas", int32(3)))))
	NewWithT(t).Expect(read(t, true, svc, group, slice("ipv4", "out", "a", "b")).Status()).To(ContainElement(And(HaveField("Name", "web"), HaveField("Uncounted", true))))
}

func TestAMessageIsShownWholeAndItsFixComesFromTheReason(t *testing.T) {
	svc, owner := service(map[string]string{"tailscale.com/expose": "true"}, metav1.ConditionFalse, meta.ReasonTailnetRefused)
	root, err := read(t, false, svc).Explain("Service", owner.NamespacedName)
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(root.Detail).To(Equal(misleading))
	g.Expect(root.Fix).To(ContainSubstring("tagOwners"))
}
