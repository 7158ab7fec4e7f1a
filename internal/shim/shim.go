// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package shim keeps the TailscaleService that serves an Ingress, a Service or a Gateway: its parent.
package shim

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// Holds reports whether an object has the finalizer that waits for its TailscaleService.
func Holds(obj client.Object) bool {
	return controllerutil.ContainsFinalizer(obj, haingressv1alpha1.Finalizer)
}

// Shim writes the TailscaleServices of the parents of one kind.
type Shim struct {
	Client owned.Client
	Kind   kinds.Kind
}

// EnqueueParent returns a handler that queues the parent of each TailscaleService, if that is of the Shim's kind.
func (s Shim) EnqueueParent() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, ts client.Object) []reconcile.Request {
		if from := workload.ParentOf(ts); from.Kind == s.Kind.Kind {
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: ts.GetNamespace(), Name: from.Name}}}
		}
		return nil
	})
}

// Find returns the TailscaleService with the name that a parent's has, or nil. held is set if the parent Holds.
func (s Shim) Find(ctx context.Context, parent types.NamespacedName, held bool) (*haingressv1alpha1.TailscaleService, error) {
	name := workload.TailscaleServiceName(s.Kind.Kind, parent.Name)
	ts, err := kube.Find[haingressv1alpha1.TailscaleService](ctx, s.Client, parent.Namespace, name)
	if ts == nil && held {
		// The cache may not show a TailscaleService that was only just created.
		return kube.Find[haingressv1alpha1.TailscaleService](ctx, s.Client.Live, parent.Namespace, name)
	}
	return ts, err
}

// MadeFor reports whether the operator generated ts, which may be nil, for a parent called name.
func (s Shim) MadeFor(ts *haingressv1alpha1.TailscaleService, name string) bool {
	return workload.IsMadeFor(ts, s.Kind.Kind, name)
}

// RemoveOrphan deletes the TailscaleService of a parent that the cache does not show.
func (s Shim) RemoveOrphan(ctx context.Context, parent types.NamespacedName, ts *haingressv1alpha1.TailscaleService) error {
	if !s.MadeFor(ts, parent.Name) {
		return nil
	}
	// An object that is too new for the cache is queued when it gets there.
	if exists, err := s.Client.Exists(ctx, s.Kind.NewList(), parent); exists || (err != nil && !kube.IsUnknownKind(err)) {
		return err
	}
	return s.Client.Remove(ctx, ts)
}

// Apply creates or updates the TailscaleService of a parent. ts is what Find returned.
func (s Shim) Apply(
	ctx context.Context, parent client.Object, ts *haingressv1alpha1.TailscaleService, spec haingressv1alpha1.TailscaleServiceSpec,
) (*haingressv1alpha1.TailscaleService, error) {
	switch {
	case ts != nil && !s.MadeFor(ts, parent.GetName()):
		return nil, verdict.Stall(meta.ReasonNameTaken, "%s exists and was not made for this %s; delete it, or rename one of them",
			s.Client.Describe(ts), s.Kind.Kind).Retry(owned.ObstacleRetry)
	case ts != nil && !ts.DeletionTimestamp.IsZero():
		return nil, verdict.Wait(meta.ReasonWithdrawing, "waiting for the earlier %s to be deleted", s.Client.Describe(ts))
	}
	if err := s.Client.SetFinalizer(ctx, parent, haingressv1alpha1.Finalizer, true); err != nil {
		return ts, err
	}

	var err error
	if ts != nil {
		err = s.Client.Change(ctx, ts, func() {
			ts.Spec = spec
			s.adopt(parent, ts)
		})
	} else {
		ts = workload.TailscaleService(parent, s.Kind.GroupVersionKind, spec)
		err = s.Client.Create(ctx, ts)
	}
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		err = s.Client.WriteFailed(ts, err)
	}
	return ts, err
}

// Delete deletes the TailscaleService of a parent that no longer wants it.
func (s Shim) Delete(ctx context.Context, parent client.Object, ts *haingressv1alpha1.TailscaleService) error {
	// The owner reference tells the registrar that the parent asked for the deletion, and has not vanished.
	if Holds(parent) && ts.DeletionTimestamp.IsZero() {
		if err := s.Client.Change(ctx, ts, func() { s.adopt(parent, ts) }); err != nil {
			return err
		}
	}
	return s.Client.Remove(ctx, ts)
}

// adopt makes parent the owner of a TailscaleService that was restored, or made for an earlier object of its name.
func (s Shim) adopt(parent client.Object, ts *haingressv1alpha1.TailscaleService) {
	if !metav1.IsControlledBy(ts, parent) {
		ts.OwnerReferences = workload.TailscaleService(parent, s.Kind.GroupVersionKind, ts.Spec).OwnerReferences
	}
}

// ParentVanished reports whether a TailscaleService was generated for an object that no longer exists, even if a new object
// has the same name. The operator's finalizer did not run on that object, so the deletion of the TailscaleService is no
// evidence that the user wanted the Tailscale Service deleted.
func ParentVanished(ctx context.Context, c owned.Client, ts client.Object) bool {
	from := workload.ParentOf(ts)
	if !from.IsServed() {
		return false
	}
	obj := kinds.Named(from.Kind).New()
	key := client.ObjectKey{Namespace: ts.GetNamespace(), Name: from.Name}
	err := c.Get(ctx, key, obj, client.UnsafeDisableDeepCopy)
	if err != nil && !apierrors.IsNotFound(err) { // An optional kind is not cached at once.
		err = c.Live.Get(ctx, key, obj)
	}
	return err != nil || from.UID != obj.GetUID()
}
