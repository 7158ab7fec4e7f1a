// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// DrainName is the ConfigMap, in the operator's namespace, by which an uninstall asks for a drain.
const DrainName = "tailnet-operator-drain"

// Drain tells controllers that the operator is about to be removed, so that they let go of users' objects.
type Drain struct {
	Reader    client.Reader
	Namespace string
}

// Request returns the ConfigMap from the cache, or nil if there is no drain.
func (d Drain) Request(ctx context.Context) *corev1.ConfigMap {
	request, _ := Find[corev1.ConfigMap](ctx, d.Reader, d.Namespace, DrainName) // A cached read does not fail.
	return request
}

// Begun reports whether a drain is asked for.
func (d Drain) Begun(ctx context.Context) bool { return d.Request(ctx) != nil }

// Is reports whether a ConfigMap is the request.
func (d Drain) Is(obj client.Object) bool {
	return obj.GetNamespace() == d.Namespace && obj.GetName() == DrainName
}

// Watch has a controller go over those objects of a kind that concern it, when a drain begins or is called off.
func (d Drain) Watch(b *builder.Builder, kind client.ObjectList, concerns func(client.Object) bool) *builder.Builder {
	begunOrEnded := predicate.NewPredicateFuncs(d.Is)
	begunOrEnded.UpdateFunc = func(event.UpdateEvent) bool { return false }
	return b.Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		all, _ := Items(ctx, d.Reader, kind, client.UnsafeDisableDeepCopy) // A cached list does not fail.
		var requests []reconcile.Request
		for _, obj := range all {
			if concerns(obj) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
			}
		}
		return requests
	}), builder.WithPredicates(begunOrEnded))
}
