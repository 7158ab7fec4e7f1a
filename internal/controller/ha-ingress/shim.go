// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/ingressgroup"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/uninstallrequest"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// request is what an Ingress or a Service asks of an ingress group.
type request struct {
	// spec is nil if the object does not ask for an ingress group.
	spec *haingressv1alpha1.TailscaleServiceSpec
	// onTailnet is set if the object asks for any kind of proxy.
	onTailnet bool
	findings  intent.Findings
	// unserved is why spec leaves out a part of what the object asks for.
	unserved error
}

// shim generates a TailscaleService for each Ingress or Service that names an ingress group, and copies its status back.
//
// A device and a Tailscale Service cannot share a name, so finalizers order a move between a single proxy and a
// group: neither controller starts until the other has removed its finalizer.
type shim[T any, P kube.Pointer[T]] struct {
	client    owned.Client
	uninstall uninstallrequest.Watcher
	kind      string
	list      client.ObjectList
	read      func(context.Context, P) request
	// watch, if set, adds watches on the other objects that read depends on.
	watch func(ctrl.Manager, *builder.Builder) error
	// show sets the object's status. A zero verdict removes everything that the operator has written there.
	show func(obj P, v verdict.Verdict, status haingressv1alpha1.TailscaleServiceStatus)
	// shown reports whether the operator has written to the status, which it can do without adding a finalizer.
	shown func(P) bool

	events *reconciler.EventRecorder
}

func (s *shim[T, P]) setup(mgr ctrl.Manager) error {
	s.events = reconciler.NewEventRecorder(s.client)
	pass, err := pause.Guard(mgr, P(new(T)), s.events, s.reconcile)
	if err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(mgr).
		Named("group-"+strings.ToLower(s.kind)).
		WithOptions(reconciler.Options()).
		For(P(new(T)), builder.WithPredicates(kube.Concerning(s.concerns))).
		Watches(&haingressv1alpha1.TailscaleService{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, ts client.Object) []ctrl.Request {
			if from := parentOf(ts); from.kind == s.kind {
				return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: ts.GetNamespace(), Name: from.name}}}
			}
			return nil
		}))
	b = s.uninstall.Watch(b, s.list, func(obj client.Object) bool { return s.concerns(obj.(P)) })
	if s.watch != nil {
		if err := s.watch(mgr, b); err != nil {
			return err
		}
	}
	return b.Complete(pass)
}

func (s *shim[T, P]) concerns(obj P) bool {
	return intent.Mentions(obj) || hasFinalizer(obj) || s.shown(obj)
}

func hasFinalizer(obj client.Object) bool {
	return controllerutil.ContainsFinalizer(obj, haingressv1alpha1.Finalizer)
}

// madeFor reports whether the operator generated ts for an object called name, or for an earlier one with that name.
func (s *shim[T, P]) madeFor(ts *haingressv1alpha1.TailscaleService, name string) bool {
	if ts == nil {
		return false
	}
	// A name that had to be shortened shows only in the owner reference.
	from := parentOf(ts)
	return from.kind == s.kind && (from.name == name || from.uid == "")
}

func (s *shim[T, P]) reconcile(ctx context.Context, req ctrl.Request) (verdict.Verdict, error) {
	obj, err := kube.Find[T, P](ctx, s.client, req.Namespace, req.Name)
	if err != nil {
		return verdict.Verdict{}, err
	}
	name := workload.TailscaleServiceName(s.kind, req.Name)
	ts, err := kube.Find[haingressv1alpha1.TailscaleService](ctx, s.client, req.Namespace, name)
	if ts == nil && obj != nil && hasFinalizer(obj) {
		// The cache may not show a TailscaleService that was only just created.
		ts, err = kube.Find[haingressv1alpha1.TailscaleService](ctx, s.client.Live, req.Namespace, name)
	}
	if err != nil {
		return verdict.Verdict{}, err
	}
	if obj == nil {
		s.events.Forget(req.NamespacedName)
		if !s.madeFor(ts, req.Name) {
			return verdict.Verdict{}, nil
		}
		// An object that is too new for the cache is queued when it gets there.
		if exists, err := s.client.Exists(ctx, s.list, req.NamespacedName); exists || err != nil {
			return verdict.Verdict{}, err
		}
		return verdict.Verdict{}, s.client.Remove(ctx, ts)
	}

	want := s.read(ctx, obj)
	switch invalid := want.findings.Err(); {
	case deleting(obj), s.uninstall.Requested(ctx), want.spec == nil && (invalid == nil || !want.onTailnet || !hasFinalizer(obj)):
		return s.cleanUp(ctx, obj, ts)
	case controllerutil.ContainsFinalizer(obj, proxyv1alpha1.Finalizer), fleet.IsRestored(obj) && !hasFinalizer(obj):
		return verdict.Verdict{}, nil
	case invalid != nil:
		return s.report(ctx, obj, ts, invalid, want.findings.Warnings)
	}
	ts, err = s.apply(ctx, obj, ts, *want.spec)
	if err == nil && want.unserved != nil && ts.Status.ObservedGeneration == ts.Generation && verdict.Recorded(ts.Status.Status).IsReady() {
		err = want.unserved
	}
	return s.report(ctx, obj, ts, err, want.findings.Warnings)
}

// apply creates or updates the object's TailscaleService.
func (s *shim[T, P]) apply(
	ctx context.Context, obj P, ts *haingressv1alpha1.TailscaleService, spec haingressv1alpha1.TailscaleServiceSpec,
) (*haingressv1alpha1.TailscaleService, error) {
	switch {
	case ts != nil && !s.madeFor(ts, obj.GetName()):
		return nil, verdict.Stall(meta.ReasonNameTaken, "%s exists and was not made for this %s; delete it, or rename one of them",
			s.client.Describe(ts), s.kind).Retry(owned.ObstacleRetry)
	case ts != nil && deleting(ts):
		return nil, verdict.Wait(meta.ReasonWithdrawing, "waiting for the earlier %s to be deleted", s.client.Describe(ts))
	}
	if err := s.client.SetFinalizer(ctx, obj, haingressv1alpha1.Finalizer, true); err != nil {
		return ts, err
	}

	var err error
	if ts != nil {
		err = s.client.Change(ctx, ts, func() {
			ts.Spec = spec
			s.adopt(obj, ts)
		})
	} else {
		ts = s.generate(obj, spec)
		err = s.client.Create(ctx, ts)
	}
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		err = s.client.WriteFailed(ts, err)
	}
	return ts, err
}

func (s *shim[T, P]) generate(obj P, spec haingressv1alpha1.TailscaleServiceSpec) *haingressv1alpha1.TailscaleService {
	kind, _ := s.client.GroupVersionKindFor(obj) // The controller could not watch a kind that the scheme lacks.
	return workload.TailscaleService(obj, kind, spec)
}

// adopt makes obj the owner of a TailscaleService that was restored, or made for an earlier object of its name.
func (s *shim[T, P]) adopt(obj P, ts *haingressv1alpha1.TailscaleService) {
	if !metav1.IsControlledBy(ts, obj) {
		ts.OwnerReferences = s.generate(obj, ts.Spec).OwnerReferences
	}
}

// report copies the status of ts to the object, or shows obstacle if that is not nil.
func (s *shim[T, P]) report(
	ctx context.Context, obj P, ts *haingressv1alpha1.TailscaleService, obstacle error, warnings verdict.Warnings,
) (verdict.Verdict, error) {
	if kube.IsStale(obstacle) {
		return verdict.Verdict{}, obstacle
	}
	var status haingressv1alpha1.TailscaleServiceStatus
	if s.madeFor(ts, obj.GetName()) {
		status = ts.Status
	}
	var v verdict.Verdict
	switch {
	case obstacle != nil:
		v = verdict.Of(obstacle)
	case status.ObservedGeneration != ts.Generation:
		v = ingressgroup.Pending(ts.Spec.ProxyGroup)
	default:
		v = verdict.Recorded(status.Status)
	}
	s.events.Record(ctx, obj, v, warnings)
	err := s.client.UpdateStatus(ctx, obj, func() { s.show(obj, v, status) })
	if obstacle == nil && v.State == verdict.Failing {
		// Retrying here would not help. The TailscaleService's own controller logs and retries its fault.
		return verdict.Verdict{}, err
	}
	return v, kube.FirstError(err, obstacle)
}

// cleanUp deletes the object's TailscaleService. Once that is gone, it clears the object's status and removes the finalizer.
func (s *shim[T, P]) cleanUp(ctx context.Context, obj P, ts *haingressv1alpha1.TailscaleService) (verdict.Verdict, error) {
	if s.madeFor(ts, obj.GetName()) {
		if !deleting(ts) {
			// The owner reference tells the registrar that this object asked for the deletion, and has not vanished.
			if hasFinalizer(obj) {
				if err := s.client.Change(ctx, ts, func() { s.adopt(obj, ts) }); err != nil {
					return verdict.Verdict{}, err
				}
			}
			return verdict.Verdict{}, s.client.Remove(ctx, ts)
		}
		if hasFinalizer(obj) && ts.Status.ObservedGeneration == ts.Generation {
			return s.report(ctx, obj, ts, nil, nil)
		}
		return verdict.Verdict{}, nil
	}
	s.events.Forget(client.ObjectKeyFromObject(obj))
	if !hasFinalizer(obj) && !s.shown(obj) {
		return verdict.Verdict{}, nil
	}
	if err := s.client.UpdateStatus(ctx, obj, func() { s.show(obj, verdict.Verdict{}, haingressv1alpha1.TailscaleServiceStatus{}) }); err != nil {
		return verdict.Verdict{}, err
	}
	return verdict.Verdict{}, s.client.SetFinalizer(ctx, obj, haingressv1alpha1.Finalizer, false)
}
