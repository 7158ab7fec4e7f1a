// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"context"
	"slices"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/optionalcrd"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/shim"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// maxPacedRoutes limits how far the routes of a Gateway slow down the writes of its status.
const maxPacedRoutes = 500

// gatewayReconciler keeps the TailscaleService of each Gateway as the writer has posted it, and writes the Gateway's status.
type gatewayReconciler struct {
	*Controllers
	inputs inputs
	board  *board

	shim   shim.Shim
	events *reconciler.EventRecorder
	// limiter keeps a burst of routes from costing a write each for the Gateway's count of them.
	limiter reconciler.RebuildLimiter
}

func (r *gatewayReconciler) setup(mgr ctrl.Manager) error {
	in := r.inputs[gateway.KindGateway]
	r.shim, r.events = shim.Shim{Client: r.Client, Kind: kinds.Named(string(in.kind))}, reconciler.NewEventRecorder(r.Client)
	pass, err := pause.Guard(mgr, in.object, r.events, r.reconcile)
	if err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(mgr).
		Named("gateway").
		WithOptions(reconciler.Options()).
		WatchesRawSource(in.events(&handler.EnqueueRequestForObject{})).
		WatchesRawSource(in.crd.OnChange(optionalcrd.EnqueueAll(r.Client, in.list))).
		WatchesRawSource(r.board.triggers[in.kind]).
		Watches(&haingressv1alpha1.TailscaleService{}, r.shim.EnqueueParent())
	return r.Uninstall.Watch(b, in.list, func(client.Object) bool { return true }).Complete(pass)
}

func (r *gatewayReconciler) reconcile(ctx context.Context, req ctrl.Request) (verdict.Verdict, error) {
	if delay := r.limiter.Delay(req.String()); delay > 0 {
		return verdict.RetryIn(delay), nil
	}
	in, key := r.inputs[gateway.KindGateway], gateway.Key{Kind: gateway.KindGateway, Namespace: req.Namespace, Name: req.Name}
	status, former := r.board.read(key)
	r.board.forget(key, former)
	r.limiter.Resize(req.String(), min(status.Routes(), maxPacedRoutes))

	found, err := in.find(ctx, req.NamespacedName)
	if err != nil {
		return verdict.Verdict{}, err
	}
	obj, _ := found.(*gatewayv1.Gateway)
	ts, err := r.shim.Find(ctx, req.NamespacedName, obj != nil && shim.Holds(obj))
	if err != nil {
		return verdict.Verdict{}, err
	}
	if obj == nil {
		r.events.Forget(req.NamespacedName)
		return verdict.Verdict{}, r.shim.RemoveOrphan(ctx, req.NamespacedName, ts)
	}
	class, err := r.inputs[gateway.KindGatewayClass].find(ctx, client.ObjectKey{Name: string(obj.Spec.GatewayClassName)}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return verdict.Verdict{}, err
	}

	switch {
	case in.crd.State() == optionalcrd.Terminating:
		// Nobody has asked for this Gateway's deletion, so its Tailscale Service is kept as that of any owner which vanishes.
		return verdict.Verdict{}, r.Client.SetFinalizer(ctx, obj, haingressv1alpha1.Finalizer, false)
	case !obj.DeletionTimestamp.IsZero(), r.Uninstall.Requested(ctx), class != nil && !gateway.IsOurs(class.(*gatewayv1.GatewayClass)):
		return r.release(ctx, obj, ts)
	case !status.Describes(obj) || len(status.Conditions) == 0:
		return verdict.Verdict{}, nil
	}

	var obstacle error
	if status.Service != nil {
		if _, obstacle = r.shim.Apply(ctx, obj, ts, *status.Service.DeepCopy()); kube.IsStale(obstacle) {
			return verdict.Verdict{}, obstacle
		} else if obstacle != nil {
			status = status.Hindered(verdict.Of(obstacle))
		}
	}
	r.events.Record(ctx, obj, status.Verdict, status.Warnings)
	err = kube.FirstError(r.Client.UpdateStatus(ctx, obj, func() { showGateway(obj, status) }), obstacle)
	if status.Verdict.State == verdict.Failing {
		return verdict.Verdict{}, err // The controller that has the fault retries it.
	}
	return status.Verdict, err
}

// release deletes the TailscaleService of a Gateway. Once that is gone, it clears the status and removes the finalizer.
func (r *gatewayReconciler) release(ctx context.Context, obj *gatewayv1.Gateway, ts *haingressv1alpha1.TailscaleService) (verdict.Verdict, error) {
	if !r.shim.MadeFor(ts, obj.Name) {
		r.events.Forget(client.ObjectKeyFromObject(obj))
		return verdict.Verdict{}, r.Client.SetFinalizer(ctx, obj, haingressv1alpha1.Finalizer, false)
	}
	if !ts.DeletionTimestamp.IsZero() {
		if ts.Status.ObservedGeneration == ts.Generation {
			r.events.Record(ctx, obj, verdict.Recorded(ts.Status.Status), nil)
		}
		return verdict.Verdict{}, nil
	}

	// Any other address shows that another controller has written the status since.
	if !slices.ContainsFunc(obj.Status.Addresses, func(a gatewayv1.GatewayStatusAddress) bool { return !slices.Contains(ts.Status.Addresses, a.Value) }) {
		if err := r.Client.UpdateStatus(ctx, obj, func() { showGateway(obj, unclaimed(obj)) }); err != nil {
			return verdict.Verdict{}, err
		}
	}
	return verdict.Verdict{}, r.shim.Delete(ctx, obj, ts)
}
