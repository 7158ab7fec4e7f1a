// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package uninstallrequest reads the ConfigMap by which an uninstall asks the operator for a drain: to take
// everything off the tailnet before the operator is removed.
package uninstallrequest

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
)

// Name is the ConfigMap, in the operator's namespace, by which an uninstall asks for a drain.
const Name = "tailnet-operator-drain"

// AnnotationInstall is on a request that has been answered. It holds the UID of the Deployment that answered.
const AnnotationInstall = "proxy.tailscale.com/install-uid"

// Installation identifies one install of the operator by its Deployment. The zero value is an unknown one.
type Installation struct {
	UID     types.UID
	Created time.Time
}

// InstallationOf returns the Installation of the operator's Deployment, which may be nil.
func InstallationOf(deployment *appsv1.Deployment) Installation {
	if deployment == nil {
		return Installation{}
	}
	return Installation{UID: deployment.UID, Created: deployment.CreationTimestamp.Time}
}

// IsLeftover reports whether a request is stale: it is older than this install, or another install has answered it. A
// request that is restored from a backup has a new creation time, so only the second test detects it.
func (i Installation) IsLeftover(request client.Object) bool {
	if i.UID == "" {
		return false
	}
	answeredBy := types.UID(request.GetAnnotations()[AnnotationInstall])
	return request.GetCreationTimestamp().Time.Before(i.Created) || (answeredBy != "" && answeredBy != i.UID)
}

// Watcher tells controllers that the operator is about to be removed, so that they clean up and remove their finalizers
// from users' objects.
type Watcher struct {
	Reader       client.Reader
	Namespace    string
	Installation Installation
}

// Request returns the ConfigMap from the cache, or nil if there is none or it is stale.
func (w Watcher) Request(ctx context.Context) *corev1.ConfigMap {
	request, _ := kube.Find[corev1.ConfigMap](ctx, w.Reader, w.Namespace, Name) // A cached read does not fail.
	if request == nil || w.Installation.IsLeftover(request) {
		return nil
	}
	return request
}

// Requested reports whether a drain is asked for.
func (w Watcher) Requested(ctx context.Context) bool { return w.Request(ctx) != nil }

// Is reports whether a ConfigMap has the name of the request, stale or not. It is for watches; Requested says whether to drain.
func (w Watcher) Is(obj client.Object) bool {
	return obj.GetNamespace() == w.Namespace && obj.GetName() == Name
}

// Watch queues the objects of a kind that concern a controller, when a drain begins or is cancelled.
func (w Watcher) Watch(b *builder.Builder, kind client.ObjectList, concerns func(client.Object) bool) *builder.Builder {
	begunOrEnded := predicate.NewPredicateFuncs(w.Is)
	begunOrEnded.UpdateFunc = func(e event.UpdateEvent) bool {
		return w.Is(e.ObjectNew) && w.Installation.IsLeftover(e.ObjectOld) != w.Installation.IsLeftover(e.ObjectNew)
	}
	return b.Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		all, _ := kube.Items(ctx, w.Reader, kind, client.UnsafeDisableDeepCopy) // A cached list does not fail.
		var requests []reconcile.Request
		for _, obj := range all {
			if concerns(obj) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
			}
		}
		return requests
	}), builder.WithPredicates(begunOrEnded))
}
