// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// CacheOptions limits the cache to what the operator's RBAC lets it see: users' objects everywhere, what it
// generated in the proxies' namespace, and the Secrets of its own namespace and of the credentials'.
func CacheOptions(proxyNamespace string, secretNamespaces ...string) cache.Options {
	ours := cache.Config{LabelSelector: labels.SelectorFromSet(labels.Set{workload.LabelManagedBy: workload.ManagedBy})}
	generated := func() cache.ByObject {
		return cache.ByObject{Namespaces: map[string]cache.Config{proxyNamespace: ours}}
	}
	secrets := generated()
	for _, namespace := range secretNamespaces {
		secrets.Namespaces[namespace] = cache.Config{LabelSelector: labels.Everything()}
	}
	return cache.Options{
		ReaderFailOnMissingInformer: true,
		DefaultTransform:            cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Secret{}:         secrets,
			&corev1.Pod{}:            generated(),
			&corev1.ServiceAccount{}: generated(),
			&rbacv1.Role{}:           generated(),
			&rbacv1.RoleBinding{}:    generated(),
			&appsv1.StatefulSet{}:    generated(),
			&appsv1.Deployment{}:     {Field: fields.OneTermEqualSelector("metadata.name", rivalDeployment)},
		},
	}
}
