// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package compat makes an object of the tailscale.com group and its native twin one object under two names.
// Every other controller knows only the twin.
package compat

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

const finalizer = compatv1alpha1.Finalizer

// side is one of the two objects, with pointers to its parts.
type side[Spec, Status any] struct {
	client.Object
	spec   *Spec
	status *Status
	common *meta.Status
}

func (s *side[Spec, Status]) deleting() bool { return s != nil && !s.GetDeletionTimestamp().IsZero() }

// digest identifies the spec.
func (s *side[Spec, Status]) digest() string {
	encoded, _ := json.Marshal(s.spec) // It was decoded from JSON.
	return names.Digest(string(encoded))
}

// mirror is the controller of one kind.
type mirror[Spec, Status any] struct {
	client               owned.Client
	newOriginal, newTwin func() *side[Spec, Status]
	// readyAlias is the kind's own name for Ready, if it has one.
	readyAlias  string
	orphanGrace time.Duration
	deleted     deletedOriginals
}

// setup registers the controller, unless the install leaves the tailscale.com group out.
func (m mirror[Spec, Status]) setup(mgr ctrl.Manager, orphanGrace time.Duration) error {
	m.client, m.orphanGrace, m.deleted = owned.NewClient(mgr), orphanGrace, newDeletedOriginals()
	gvk, err := m.client.GroupVersionKindFor(m.newOriginal().Object)
	if err != nil {
		return err
	}
	if _, err := mgr.GetRESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version); apimeta.IsNoMatchError(err) {
		mgr.GetLogger().Info("Not mirroring a kind whose CRD is not installed", "kind", gvk.GroupKind())
		return nil
	} else if err != nil {
		return fmt.Errorf("look for the CRD of %s: %w", gvk.GroupKind(), err)
	}
	pass, err := pause.Guard(mgr, m.newOriginal().Object, reconciler.NewEventRecorder(m.client), reconciler.WithoutVerdict(m.reconcile))
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("mirror-"+strings.ToLower(gvk.Kind)).
		WithOptions(reconciler.Options()).
		For(m.newOriginal().Object).
		Watches(m.newTwin().Object, &handler.EnqueueRequestForObject{}).
		Complete(pass)
}

func (m mirror[Spec, Status]) reconcile(ctx context.Context, req ctrl.Request) error {
	// A cached copy of one side could pass for an edit that undoes the other's.
	original, err := m.read(ctx, req, m.newOriginal())
	if err != nil {
		return err
	}
	twin, err := m.read(ctx, req, m.newTwin())
	if err != nil {
		return err
	}
	if last, found := m.deleted.recent(req.NamespacedName); found {
		switch {
		case original != nil:
			m.deleted.forget(req.NamespacedName)
		case twin != nil && !twin.deleting():
			return m.recreateOriginal(ctx, last, twin)
		}
	}
	taken := twin != nil && twin.GetLabels()[compatv1alpha1.LabelMirror] != "true"
	if taken {
		twin = nil
	}

	switch {
	case original == nil && twin == nil:
		return nil
	case original.deleting() || twin.deleting():
		return m.deleteBoth(ctx, original, twin)
	case original == nil:
		return m.awaitOriginal(ctx, twin)
	case taken:
		return m.refuse(ctx, original, verdict.Stall(meta.ReasonNameTaken,
			"%s already exists in this operator's own API group, and is left alone; delete one of the two", m.client.Describe(original.Object)))
	}

	twin, err = m.syncSpec(ctx, original, twin)
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		return m.refuse(ctx, original, verdict.Stall(meta.ReasonInvalid, "%v", err))
	} else if err != nil {
		return err
	}
	return m.copyStatus(ctx, original, twin)
}

func (m mirror[Spec, Status]) read(ctx context.Context, req ctrl.Request, into *side[Spec, Status]) (*side[Spec, Status], error) {
	if err := m.client.Live.Get(ctx, req.NamespacedName, into.Object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return into, nil
}

// syncSpec carries a change of either spec to the other. If both have changed, the original wins.
func (m mirror[Spec, Status]) syncSpec(ctx context.Context, original, twin *side[Spec, Status]) (*side[Spec, Status], error) {
	if err := m.client.SetFinalizer(ctx, original.Object, finalizer, true); err != nil {
		return nil, err
	}
	if twin == nil {
		twin = m.newTwin()
		twin.SetNamespace(original.GetNamespace())
		twin.SetName(original.GetName())
		twin.SetLabels(map[string]string{compatv1alpha1.LabelMirror: "true"})
		twin.SetFinalizers([]string{finalizer})
		*twin.spec = *original.spec
		carryAnnotations(original, twin)
		if err := m.client.Create(ctx, twin.Object); err != nil {
			return nil, err
		}
	}

	// This has a write of its own, so that the proxies run again even if the original's spec is refused.
	if err := m.client.Change(ctx, twin.Object, func() { annotate(twin, meta.AnnotationOrphanedSince, "") }); err != nil {
		return nil, err
	}

	agreed := twin.GetAnnotations()[annotationAgreed]
	err := m.client.Change(ctx, original.Object, func() {
		if original.digest() == agreed && twin.digest() != agreed {
			*original.spec = *twin.spec
		}
		carryAnnotations(twin, original)
	})
	if err != nil {
		return nil, err
	}
	return twin, m.client.Change(ctx, twin.Object, func() {
		*twin.spec = *original.spec
		annotate(twin, annotationAgreed, original.digest())
		annotate(twin, annotationPaired, string(twin.GetUID()))
		annotate(twin, annotationDeleting, "")
		controllerutil.AddFinalizer(twin.Object, finalizer)
	})
}

// copyStatus shows the twin's status on the original, once it describes the spec that both now have.
func (m mirror[Spec, Status]) copyStatus(ctx context.Context, original, twin *side[Spec, Status]) error {
	if twin.common.ObservedGeneration != twin.GetGeneration() {
		return nil
	}
	return m.client.UpdateStatus(ctx, original.Object, func() {
		*original.status = *twin.status
		original.common.ObservedGeneration = original.GetGeneration()
		original.common.Conditions = slices.Clone(twin.common.Conditions)
		for i := range original.common.Conditions {
			original.common.Conditions[i].ObservedGeneration = original.GetGeneration()
		}
	})
}

// refuse says why the original has no twin with its spec.
func (m mirror[Spec, Status]) refuse(ctx context.Context, original *side[Spec, Status], v verdict.Verdict) error {
	return m.client.UpdateStatus(ctx, original.Object, func() {
		v.Record(original.common, original.GetGeneration())
		if m.readyAlias != "" {
			v.SetCondition(&original.common.Conditions, m.readyAlias, original.GetGeneration())
		}
	})
}
