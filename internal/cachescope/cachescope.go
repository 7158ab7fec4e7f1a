// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package cachescope decides which objects the manager's cache holds, and which of their fields.
package cachescope

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// Options limits the cache to what the operator's RBAC lets it see: users' objects in all namespaces, the objects that it
// generated in the proxies' namespace and all NetworkPolicies there, the Secrets and ConfigMaps in its own namespace, and
// the Secrets in the namespace of its credentials.
func Options(proxyNamespace, ownNamespace, credentialsNamespace string) cache.Options {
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
	options := trimmedBy(trim)
	options.ByObject = map[client.Object]cache.ByObject{
		&corev1.Secret{}:                andAllIn(ownNamespace, credentialsNamespace),
		&corev1.Pod{}:                   generated(),
		&corev1.ServiceAccount{}:        generated(),
		&rbacv1.Role{}:                  generated(),
		&rbacv1.RoleBinding{}:           generated(),
		&corev1.ConfigMap{}:             andAllIn(ownNamespace),
		&policyv1.PodDisruptionBudget{}: generated(),
		&appsv1.StatefulSet{}:           generated(),
		&networkingv1.NetworkPolicy{}:   {Namespaces: map[string]cache.Config{proxyNamespace: {}}},
	}
	return options
}

// Named limits the cache of a kind to the one object that the operator's RBAC names.
func Named(name string) cache.ByObject {
	return cache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", name)}
}

// trimmedBy returns the options of a cache that passes each object to trim before it keeps it.
func trimmedBy(trim func(runtime.Object)) cache.Options {
	return cache.Options{
		ReaderFailOnMissingInformer: true,
		NewInformer:                 trimmer(trim).newInformer,
		DefaultTransform: func(obj any) (any, error) {
			if typed, ok := obj.(runtime.Object); ok {
				trim(typed)
			}
			return obj, nil
		},
	}
}
