// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package compat

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// deleteBoth deletes the counterpart of a deleted object. Either may be nil. The object that the user deleted goes last,
// so that a user who waits for it and creates it again never collides with its old counterpart.
func (m mirror) deleteBoth(ctx context.Context, original, twin *side) error {
	switch {
	case twin == nil:
		return m.client.SetFinalizer(ctx, original.Object, finalizer, false)
	case !deleting(twin):
		return m.client.Remove(ctx, twin.Object)
	case original == nil:
		return m.releaseTwin(ctx, twin)
	}

	toDelete := twin.GetAnnotations()[annotationDeleting]
	_, orphaned := twin.GetAnnotations()[meta.AnnotationOrphanedSince]
	switch {
	case toDelete == string(original.GetUID()):
		return m.deleteOriginal(ctx, original, twin)
	case deleting(original):
		err := m.copyStatus(ctx, original, twin)
		return kube.FirstError(m.client.SetFinalizer(ctx, twin.Object, finalizer, false), err)
	case toDelete != "" || orphaned || !controllerutil.ContainsFinalizer(twin.Object, finalizer):
		// The original is newer than this deletion. It gets a twin of its own once this one is gone.
		return m.client.SetFinalizer(ctx, twin.Object, finalizer, false)
	}
	if err := m.client.Change(ctx, twin.Object, func() { annotate(twin, annotationDeleting, string(original.GetUID())) }); err != nil {
		return err
	}
	return m.deleteOriginal(ctx, original, twin)
}

// deleteOriginal deletes the original of a deleted twin, and removes its finalizer once the twin has been cleaned up.
func (m mirror) deleteOriginal(ctx context.Context, original, twin *side) error {
	m.deleted.remember(original, twin)
	switch {
	case !deleting(original):
		return m.client.Remove(ctx, original.Object)
	case slices.ContainsFunc(twin.GetFinalizers(), func(name string) bool { return name != finalizer }):
		return m.copyStatus(ctx, original, twin)
	}
	return m.client.SetFinalizer(ctx, original.Object, finalizer, false)
}

// releaseTwin removes the finalizer of a deleted twin whose original is gone.
func (m mirror) releaseTwin(ctx context.Context, twin *side) error {
	m.deleted.openWindow(twin)
	return m.client.SetFinalizer(ctx, twin.Object, finalizer, false)
}

// awaitOriginal keeps a twin whose original is absent, and deletes it once that has lasted for the grace period.
func (m mirror) awaitOriginal(ctx context.Context, twin *side) error {
	since, err := time.Parse(time.RFC3339, twin.GetAnnotations()[meta.AnnotationOrphanedSince])
	if err != nil {
		if twin.GetAnnotations()[annotationPaired] != string(twin.GetUID()) {
			return nil // It was restored or migrated, and has not met its original yet.
		}
		since = time.Now()
		err := m.client.Change(ctx, twin.Object, func() { annotate(twin, meta.AnnotationOrphanedSince, since.UTC().Format(time.RFC3339)) })
		if err != nil {
			return err
		}
		log.FromContext(ctx).Info("Keeping a twin whose original vanished without our finalizer", "grace", m.orphanGrace.String())
	}
	// A twin that was restored with the annotation gets the whole grace period again.
	if created := twin.GetCreationTimestamp().Time; created.After(since) {
		since = created
	}
	if left := time.Until(since.Add(m.orphanGrace)); left > 0 {
		return verdict.Wait(meta.ReasonWithdrawing, "waiting for the original to return").Retry(left)
	}
	log.FromContext(ctx).Info("Deleting a twin whose original has not returned", "absentSince", since, "grace", m.orphanGrace.String())
	return m.client.Remove(ctx, twin.Object)
}
