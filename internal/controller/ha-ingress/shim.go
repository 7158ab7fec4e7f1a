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
	// spec is nil if it asks for nothing.
	spec *haingressv1alpha1.TailscaleServiceSpec
	// onTailnet is set if it wants to be on the tailnet in any way.
	onTailnet bool
	findings  intent.Findings
	// unserved is why spec leaves out some of what it asks for.
	unserved error
}

// shim keeps a TailscaleService for each object of a kind that names a group, and shows its status there.
//
// A device and a Tailscale Service cannot share a name, so an object moves between a single proxy and a group by its
// finalizers: neither controller starts until the other has removed its own.
type shim[T any, P kube.Pointer[T]] struct {
	client    owned.Client
	uninstall uninstallrequest.Watcher
	kind      string
	list      client.ObjectList
	read      func(context.Context, P) request
	// watch, if set, has the controller watch whatever else read looks at.
	watch func(ctrl.Manager, *builder.Builder) error
	// show sets the object's status. A zero verdict removes every trace of us.
	show func(obj P, v verdict.Verdict, status haingressv1alpha1.TailscaleServiceStatus)
	// shown reports whether the status has such a trace, although the object has no finalizer.
	shown func(P) bool

	events *reconciler.EventRecorder
}

func (d *shim[T, P]) setup(mgr ctrl.Manager) error {
	d.events = reconciler.NewEventRecorder(d.client)
	pass, err := pause.Guard(mgr, P(new(T)), d.events, d.reconcile)
	if err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(mgr).
		Named("group-"+strings.ToLower(d.kind)).
		WithOptions(reconciler.Options()).
		For(P(new(T)), builder.WithPredicates(kube.Concerning(d.concerns))).
		Watches(&haingressv1alpha1.TailscaleService{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, ts client.Object) []ctrl.Request {
			if from := parentOf(ts); from.kind == d.kind {
				return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: ts.GetNamespace(), Name: from.name}}}
			}
			return nil
		}))
	b = d.uninstall.Watch(b, d.list, func(obj client.Object) bool { return d.concerns(obj.(P)) })
	if d.watch != nil {
		if err := d.watch(mgr, b); err != nil {
			return err
		}
	}
	return b.Complete(pass)
}

func (d *shim[T, P]) concerns(obj P) bool {
	return intent.Mentions(obj) || entered(obj) || d.shown(obj)
}

func entered(obj client.Object) bool {
	return controllerutil.ContainsFinalizer(obj, haingressv1alpha1.Finalizer)
}

// madeFor reports whether we made ts for an object called name, although perhaps for an earlier one.
func (d *shim[T, P]) madeFor(ts *haingressv1alpha1.TailscaleService, name string) bool {
	if ts == nil {
		return false
	}
	// A name that had to be shortened shows only in the owner reference.
	from := parentOf(ts)
	return from.kind == d.kind && (from.name == name || from.uid == "")
}

func (d *shim[T, P]) reconcile(ctx context.Context, req ctrl.Request) (verdict.Verdict, error) {
	obj, err := kube.Find[T, P](ctx, d.client, req.Namespace, req.Name)
	if err != nil {
		return verdict.Verdict{}, err
	}
	name := workload.TailscaleServiceName(d.kind, req.Name)
	ts, err := kube.Find[haingressv1alpha1.TailscaleService](ctx, d.client, req.Namespace, name)
	if ts == nil && obj != nil && entered(obj) {
		// The cache may not yet show one that was just made.
		ts, err = kube.Find[haingressv1alpha1.TailscaleService](ctx, d.client.Live, req.Namespace, name)
	}
	if err != nil {
		return verdict.Verdict{}, err
	}
	if obj == nil {
		d.events.Forget(req.NamespacedName)
		if !d.madeFor(ts, req.Name) {
			return verdict.Verdict{}, nil
		}
		// An object that is too new for the cache is queued when it gets there.
		if exists, err := d.client.Exists(ctx, d.list, req.NamespacedName); exists || err != nil {
			return verdict.Verdict{}, err
		}
		return verdict.Verdict{}, d.client.Remove(ctx, ts)
	}

	want := d.read(ctx, obj)
	switch invalid := want.findings.Err(); {
	case deleting(obj), d.uninstall.Requested(ctx), want.spec == nil && (invalid == nil || !want.onTailnet || !entered(obj)):
		return d.close(ctx, obj, ts)
	case controllerutil.ContainsFinalizer(obj, proxyv1alpha1.Finalizer), fleet.IsRestored(obj) && !entered(obj):
		return verdict.Verdict{}, nil
	case invalid != nil:
		return d.report(ctx, obj, ts, invalid, want.findings.Warnings)
	}
	ts, err = d.open(ctx, obj, ts, *want.spec)
	if err == nil && want.unserved != nil && ts.Status.ObservedGeneration == ts.Generation && verdict.Recorded(ts.Status.Status).IsReady() {
		err = want.unserved
	}
	return d.report(ctx, obj, ts, err, want.findings.Warnings)
}

// open makes the object's TailscaleService have spec.
func (d *shim[T, P]) open(
	ctx context.Context, obj P, ts *haingressv1alpha1.TailscaleService, spec haingressv1alpha1.TailscaleServiceSpec,
) (*haingressv1alpha1.TailscaleService, error) {
	switch {
	case ts != nil && !d.madeFor(ts, obj.GetName()):
		return nil, verdict.Stall(meta.ReasonNameTaken, "%s exists and was not made for this %s; delete it, or rename one of them",
			d.client.Describe(ts), d.kind).Retry(owned.ObstacleRetry)
	case ts != nil && deleting(ts):
		return nil, verdict.Wait(meta.ReasonWithdrawing, "waiting for the previous %s to be deleted", d.client.Describe(ts))
	}
	if err := d.client.SetFinalizer(ctx, obj, haingressv1alpha1.Finalizer, true); err != nil {
		return ts, err
	}

	var err error
	if ts != nil {
		err = d.client.Change(ctx, ts, func() {
			ts.Spec = spec
			d.adopt(obj, ts)
		})
	} else {
		ts = d.generate(obj, spec)
		err = d.client.Create(ctx, ts)
	}
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		err = d.client.WriteFailed(ts, err)
	}
	return ts, err
}

func (d *shim[T, P]) generate(obj P, spec haingressv1alpha1.TailscaleServiceSpec) *haingressv1alpha1.TailscaleService {
	kind, _ := d.client.GroupVersionKindFor(obj) // The controller could not watch a kind that the scheme lacks.
	return workload.TailscaleService(obj, kind, spec)
}

// adopt makes obj the owner of a TailscaleService that was restored, or made for an earlier object of its name.
func (d *shim[T, P]) adopt(obj P, ts *haingressv1alpha1.TailscaleService) {
	if !metav1.IsControlledBy(ts, obj) {
		ts.OwnerReferences = d.generate(obj, ts.Spec).OwnerReferences
	}
}

// report copies the status of ts to the object, or shows obstacle if that is not nil.
func (d *shim[T, P]) report(
	ctx context.Context, obj P, ts *haingressv1alpha1.TailscaleService, obstacle error, warnings verdict.Warnings,
) (verdict.Verdict, error) {
	if kube.IsStale(obstacle) {
		return verdict.Verdict{}, obstacle
	}
	var status haingressv1alpha1.TailscaleServiceStatus
	if d.madeFor(ts, obj.GetName()) {
		status = ts.Status
	}
	var v verdict.Verdict
	switch {
	case obstacle != nil:
		v = verdict.Of(obstacle)
	case status.ObservedGeneration != ts.Generation:
		v = verdict.Wait(meta.ReasonConfigPending, configPending, ts.Spec.ProxyGroup)
	default:
		v = verdict.Recorded(status.Status)
	}
	d.events.Record(ctx, obj, v, warnings)
	err := d.client.UpdateStatus(ctx, obj, func() { d.show(obj, v, status) })
	if obstacle == nil && v.State == verdict.Failing {
		// Retrying here would not help. The TailscaleService's own controller logs and retries its fault.
		return verdict.Verdict{}, err
	}
	return v, kube.FirstError(err, obstacle)
}

// close deletes the object's TailscaleService, and lets go of the object once that is gone.
func (d *shim[T, P]) close(ctx context.Context, obj P, ts *haingressv1alpha1.TailscaleService) (verdict.Verdict, error) {
	if d.madeFor(ts, obj.GetName()) {
		if !deleting(ts) {
			// The owner reference is what shows that the deletion is this object's doing.
			if entered(obj) {
				if err := d.client.Change(ctx, ts, func() { d.adopt(obj, ts) }); err != nil {
					return verdict.Verdict{}, err
				}
			}
			return verdict.Verdict{}, d.client.Remove(ctx, ts)
		}
		if entered(obj) && ts.Status.ObservedGeneration == ts.Generation {
			return d.report(ctx, obj, ts, nil, nil)
		}
		return verdict.Verdict{}, nil
	}
	d.events.Forget(client.ObjectKeyFromObject(obj))
	if !entered(obj) && !d.shown(obj) {
		return verdict.Verdict{}, nil
	}
	if err := d.client.UpdateStatus(ctx, obj, func() { d.show(obj, verdict.Verdict{}, haingressv1alpha1.TailscaleServiceStatus{}) }); err != nil {
		return verdict.Verdict{}, err
	}
	return verdict.Verdict{}, d.client.SetFinalizer(ctx, obj, haingressv1alpha1.Finalizer, false)
}
