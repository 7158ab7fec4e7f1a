// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"context"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/ingressgroup"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/shim"
	"github.com/tailnet-operator/tailnet-operator/internal/uninstallrequest"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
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

// shimController generates a TailscaleService for each Ingress or Service that names an ingress group, and copies its status back.
//
// A device and a Tailscale Service cannot share a name, so finalizers order a move between a single proxy and a
// group: neither controller starts until the other has removed its finalizer.
type shimController[T any, P kube.Pointer[T]] struct {
	shim.Shim
	uninstall uninstallrequest.Watcher
	read      func(context.Context, P) request
	// watch, if set, adds watches on the other objects that read depends on.
	watch func(ctrl.Manager, *builder.Builder) error
	// show sets the object's status. A zero verdict removes everything that the operator has written there.
	show func(obj P, v verdict.Verdict, status haingressv1alpha1.TailscaleServiceStatus)
	// shown reports whether the operator has written to the status, which it can do without adding a finalizer.
	shown func(P) bool

	events *reconciler.EventRecorder
}

func (s *shimController[T, P]) setup(mgr ctrl.Manager) error {
	s.events = reconciler.NewEventRecorder(s.Client)
	pass, err := pause.Guard(mgr, P(new(T)), s.events, s.reconcile)
	if err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(mgr).
		Named("group-"+strings.ToLower(s.Kind.Kind)).
		WithOptions(reconciler.Options()).
		For(P(new(T)), builder.WithPredicates(kube.Concerning(s.concerns))).
		Watches(&haingressv1alpha1.TailscaleService{}, s.EnqueueParent())
	b = s.uninstall.Watch(b, s.Kind.NewList(), func(obj client.Object) bool { return s.concerns(obj.(P)) })
	if s.watch != nil {
		if err := s.watch(mgr, b); err != nil {
			return err
		}
	}
	return b.Complete(pass)
}

func (s *shimController[T, P]) concerns(obj P) bool {
	return intent.Mentions(obj) || shim.Holds(obj) || s.shown(obj)
}

func (s *shimController[T, P]) reconcile(ctx context.Context, req ctrl.Request) (verdict.Verdict, error) {
	obj, err := kube.Find[T, P](ctx, s.Client, req.Namespace, req.Name)
	if err != nil {
		return verdict.Verdict{}, err
	}
	ts, err := s.Find(ctx, req.NamespacedName, obj != nil && shim.Holds(obj))
	if err != nil {
		return verdict.Verdict{}, err
	}
	if obj == nil {
		s.events.Forget(req.NamespacedName)
		return verdict.Verdict{}, s.RemoveOrphan(ctx, req.NamespacedName, ts)
	}

	want := s.read(ctx, obj)
	switch invalid := want.findings.Err(); {
	case deleting(obj), s.uninstall.Requested(ctx), want.spec == nil && (invalid == nil || !want.onTailnet || !shim.Holds(obj)):
		return s.cleanUp(ctx, obj, ts)
	case controllerutil.ContainsFinalizer(obj, proxyv1alpha1.Finalizer), fleet.IsRestored(obj) && !shim.Holds(obj):
		return verdict.Verdict{}, nil
	case invalid != nil:
		return s.report(ctx, obj, ts, invalid, want.findings.Warnings)
	}
	ts, err = s.Apply(ctx, obj, ts, *want.spec)
	if err == nil && want.unserved != nil && ts.Status.ObservedGeneration == ts.Generation && verdict.Recorded(ts.Status.Status).IsReady() {
		err = want.unserved
	}
	return s.report(ctx, obj, ts, err, want.findings.Warnings)
}

// report copies the status of ts to the object, or shows obstacle if that is not nil.
func (s *shimController[T, P]) report(
	ctx context.Context, obj P, ts *haingressv1alpha1.TailscaleService, obstacle error, warnings verdict.Warnings,
) (verdict.Verdict, error) {
	if kube.IsStale(obstacle) {
		return verdict.Verdict{}, obstacle
	}
	var status haingressv1alpha1.TailscaleServiceStatus
	if s.MadeFor(ts, obj.GetName()) {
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
	err := s.Client.UpdateStatus(ctx, obj, func() { s.show(obj, v, status) })
	if obstacle == nil && v.State == verdict.Failing {
		// Retrying here would not help. The TailscaleService's own controller logs and retries its fault.
		return verdict.Verdict{}, err
	}
	return v, kube.FirstError(err, obstacle)
}

// cleanUp deletes the object's TailscaleService. Once that is gone, it clears the object's status and removes the finalizer.
func (s *shimController[T, P]) cleanUp(ctx context.Context, obj P, ts *haingressv1alpha1.TailscaleService) (verdict.Verdict, error) {
	if s.MadeFor(ts, obj.GetName()) {
		if !deleting(ts) {
			return verdict.Verdict{}, s.Delete(ctx, obj, ts)
		}
		if shim.Holds(obj) && ts.Status.ObservedGeneration == ts.Generation {
			return s.report(ctx, obj, ts, nil, nil)
		}
		return verdict.Verdict{}, nil
	}
	s.events.Forget(client.ObjectKeyFromObject(obj))
	if !shim.Holds(obj) && !s.shown(obj) {
		return verdict.Verdict{}, nil
	}
	if err := s.Client.UpdateStatus(ctx, obj, func() { s.show(obj, verdict.Verdict{}, haingressv1alpha1.TailscaleServiceStatus{}) }); err != nil {
		return verdict.Verdict{}, err
	}
	return verdict.Verdict{}, s.Client.SetFinalizer(ctx, obj, haingressv1alpha1.Finalizer, false)
}
