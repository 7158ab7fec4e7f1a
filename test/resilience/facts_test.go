// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package resilience

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

// facts describe the cluster and the tailnet, a line each. They hold no ID, address or time, so runs can be compared.
type facts []string

func (f *facts) add(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

// without returns f less one occurrence of each of others.
func (f facts) without(others facts) facts {
	rest := slices.Clone(f)
	for _, fact := range others {
		if i := slices.Index(rest, fact); i >= 0 {
			rest = slices.Delete(rest, i, i+1)
		}
	}
	return rest
}

// observe returns all that is on the tailnet, all that the operator has generated, and how users' objects stand.
func observe() facts {
	GinkgoHelper()
	var f facts
	f.addTailnet()
	f.addGenerated()
	f.addUsers()
	slices.Sort(f)
	return f
}

func (f *facts) addTailnet() {
	for _, device := range env.Tailnet.Devices() {
		f.add("device %s: %v, online %t", device.Name, device.Tags, device.Online)
		for _, route := range device.AdvertisedRoutes {
			f.add("route %s: through %s", route, device.Name)
		}
		for _, service := range device.AdvertisedServices {
			f.add("host of %s: %s", service, device.Name)
		}
	}
	for _, key := range env.Tailnet.Keys(faketailnet.KeyLive) {
		f.add("live key %s", key.Description)
	}
	for _, service := range env.Tailnet.Services() {
		f.add("Tailscale Service %s: %v", service.Name, service.Tags)
	}
}

func (f *facts) addGenerated() {
	GinkgoHelper()
	for _, obj := range list(testenv.ProxyNamespace,
		&corev1.SecretList{}, &appsv1.StatefulSetList{}, &corev1.PodList{}, &corev1.ServiceList{}, &corev1.ServiceAccountList{},
		&corev1.ConfigMapList{}, &rbacv1.RoleList{}, &rbacv1.RoleBindingList{}, &policyv1.PodDisruptionBudgetList{}, &discoveryv1.EndpointSliceList{},
	) {
		if strings.HasSuffix(obj.GetName(), copySuffix) {
			continue
		}
		owner, generated := workload.OwnerOf(obj)
		switch obj := obj.(type) {
		case *corev1.Secret:
			f.add("Secret %s", obj.Name)
			table, _, _ := routetable.Unpack(obj.Data) // Most Secrets are no part of one.
			for entry := range routetable.Sizes(table) {
				if route, ok := strings.CutPrefix(entry, "HTTPRoute/"+env.Namespace+"/"); ok {
					f.add("route %s: in %s", route, owner.Name)
				}
			}
			for _, content := range obj.Data {
				if strings.Contains(string(content), "tskey-") {
					f.add("auth key in Secret %s", obj.Name)
				}
			}
		case *appsv1.StatefulSet:
			f.add("StatefulSet %s: %d replicas", obj.Name, *obj.Spec.Replicas)
		case *corev1.ConfigMap:
			for name := range proxyconfig.ParseIngressTable(obj.Data) {
				f.add("entry for %s: in %s", name, owner.Name)
			}
			for name := range proxyconfig.ParseEgressTable(obj.Data) {
				f.add("entry for %s: in %s", name, owner.Name)
			}
		}
		if generated {
			f.add("child of %s: %s %s", owner.Name, reflect.TypeOf(obj).Elem().Name(), obj.GetName())
		}
	}
}

func (f *facts) addUsers() {
	GinkgoHelper()
	for _, obj := range list(env.Namespace,
		&corev1.ServiceList{}, &networkingv1.IngressList{}, &haingressv1alpha1.TailscaleServiceList{}, &gatewayv1.GatewayList{},
		&proxyv1alpha1.ProxyGroupList{}, &proxyv1alpha1.ConnectorList{}, &proxyv1alpha1.RecorderList{}, &proxyv1alpha1.PeerRelayList{},
	) {
		if !obj.GetDeletionTimestamp().IsZero() {
			f.add("terminating: %s", obj.GetName())
		}
		for _, finalizer := range obj.GetFinalizers() {
			f.add("finalizer of %s: %s", obj.GetName(), finalizer)
		}
		switch obj := obj.(type) {
		case *corev1.Service:
			f.addReady(obj, obj.Status.Conditions)
			// One that has left the tailnet keeps its last alias.
			if alias, _, ok := strings.Cut(obj.Spec.ExternalName, "."); ok && len(obj.Annotations) > 0 {
				f.add("alias of %s: %s", obj.Name, alias)
			}
		case *networkingv1.Ingress:
			for _, address := range obj.Status.LoadBalancer.Ingress {
				f.add("address of %s: %s", obj.Name, address.Hostname)
			}
		case *gatewayv1.Gateway:
			if programmed := apimeta.FindStatusCondition(obj.Status.Conditions, "Programmed"); programmed.Status != metav1.ConditionUnknown {
				programmed.Type, programmed.Reason = meta.ConditionReady, "not programmed"
				f.addReady(obj, obj.Status.Conditions)
			}
		case *haingressv1alpha1.TailscaleService:
			f.addReady(obj, obj.Status.Conditions)
		case *proxyv1alpha1.ProxyGroup:
			f.addReady(obj, obj.Status.Conditions)
			if obj.Status.URL != "" {
				f.add("URL of %s: %s", obj.Name, obj.Status.URL)
			}
		case *proxyv1alpha1.Recorder:
			f.addReady(obj, obj.Status.Conditions)
		case *proxyv1alpha1.PeerRelay:
			f.addReady(obj, obj.Status.Conditions)
		case *proxyv1alpha1.Connector:
			f.addReady(obj, obj.Status.Conditions)
		}
	}
}

func (f *facts) addReady(obj client.Object, conditions []metav1.Condition) {
	switch ready := apimeta.FindStatusCondition(conditions, meta.ConditionReady); {
	case ready == nil:
	case ready.ObservedGeneration != obj.GetGeneration():
		f.add("status of %s: out of date", obj.GetName())
	case ready.Status == metav1.ConditionTrue:
		f.add("status of %s: Ready", obj.GetName())
	default:
		f.add("status of %s: %s", obj.GetName(), ready.Reason)
	}
}

// list returns the objects of some kinds that are in a namespace or in none.
func list(namespace string, kinds ...client.ObjectList) []client.Object {
	GinkgoHelper()
	var all []client.Object
	for _, of := range kinds {
		objects, err := kube.Items(context.Background(), env.Client, of, client.InNamespace(namespace))
		Expect(err).NotTo(HaveOccurred())
		all = append(all, objects...)
	}
	return all
}
