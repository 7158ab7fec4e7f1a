// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// CacheOptions limits the cache to what the operator's RBAC lets it see: users' objects everywhere, what it
// generated in the proxies' namespace, the Secrets and ConfigMaps of its own, and the Secrets beside its credentials.
func CacheOptions(proxyNamespace, ownNamespace, credentialsNamespace string) cache.Options {
	ours := cache.Config{LabelSelector: labels.SelectorFromSet(labels.Set{workload.LabelManagedBy: workload.ManagedBy})}
	generated := func() cache.ByObject {
		return cache.ByObject{Namespaces: map[string]cache.Config{proxyNamespace: ours}}
	}
	andAllIn := func(namespaces ...string) cache.ByObject {
		scope := generated()
		for _, namespace := range namespaces {
			scope.Namespaces[namespace] = cache.Config{LabelSelector: labels.Everything()}
		}
		return scope
	}
	return cache.Options{
		ReaderFailOnMissingInformer: true,
		DefaultTransform:            cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Secret{}:                andAllIn(ownNamespace, credentialsNamespace),
			&corev1.Pod{}:                   generated(),
			&corev1.ServiceAccount{}:        generated(),
			&rbacv1.Role{}:                  generated(),
			&rbacv1.RoleBinding{}:           generated(),
			&corev1.ConfigMap{}:             andAllIn(ownNamespace),
			&policyv1.PodDisruptionBudget{}: generated(),
			&discoveryv1.EndpointSlice{}:    {Transform: keepReadiness},
			&corev1.Node{}:                  {Transform: keepAddresses},
			&appsv1.StatefulSet{}:           generated(),
			&appsv1.Deployment{}: {Namespaces: map[string]cache.Config{
				proxyNamespace:      {},
				cache.AllNamespaces: {FieldSelector: fields.OneTermEqualSelector("metadata.name", rivalDeployment)},
			}},
		},
	}
}

// keepReadiness cuts another controller's EndpointSlice down to all that we ask of it: which Service it belongs to,
// and whether it has a ready endpoint.
func keepReadiness(obj any) (any, error) {
	slice, ok := obj.(*discoveryv1.EndpointSlice)
	if !ok {
		return obj, nil
	}
	if slice.Labels[discoveryv1.LabelManagedBy] == workload.ManagedBy {
		slice.ManagedFields = nil
		return slice, nil
	}
	lean := &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{
		Namespace:       slice.Namespace,
		Name:            slice.Name,
		ResourceVersion: slice.ResourceVersion,
		Labels:          map[string]string{discoveryv1.LabelServiceName: slice.Labels[discoveryv1.LabelServiceName]},
	}}
	if HasReadyEndpoint(slice) {
		lean.Endpoints = []discoveryv1.Endpoint{{}}
	}
	return lean, nil
}

// keepAddresses cuts a Node down to what static endpoints are chosen by, none of which changes with its heartbeat.
func keepAddresses(obj any) (any, error) {
	node, ok := obj.(*corev1.Node)
	if !ok {
		return obj, nil
	}
	lean := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, ResourceVersion: node.ResourceVersion, Labels: node.Labels}}
	lean.Status.Addresses = node.Status.Addresses
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			lean.Status.Conditions = []corev1.NodeCondition{{Type: condition.Type, Status: condition.Status}}
		}
	}
	return lean, nil
}

// Named limits the cache of a kind to the one object that the operator's RBAC names.
func Named(name string) cache.ByObject {
	return cache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", name)}
}

// HasReadyEndpoint reports whether a slice has an endpoint that takes traffic.
func HasReadyEndpoint(slice *discoveryv1.EndpointSlice) bool {
	return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) })
}
