// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"context"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// reporter writes the statuses of one kind, and emits its Events.
type reporter struct {
	*Controllers
	input *input
	board *board
	show  func(client.Object, *gateway.Status)
	// fixed, if set, gives the status in place of the board.
	fixed func(client.Object) *gateway.Status

	events *reconciler.EventRecorder
}

func (r *reporter) setup(mgr ctrl.Manager) error {
	r.events = reconciler.NewEventRecorder(r.Client)
	pass, err := pause.Guard(mgr, nil, nil, r.reconcile)
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named(strings.ToLower(string(r.input.kind)) + "-status").
		WithOptions(reconciler.Options()).
		WatchesRawSource(r.input.events(handler.EnqueueRequestsFromMapFunc(r.ifPosted))).
		WatchesRawSource(r.board.triggers[r.input.kind]).
		Complete(pass)
}

// ifPosted queues an object whose status someone else may have changed. The board queues those that are new.
func (r *reporter) ifPosted(_ context.Context, obj client.Object) []ctrl.Request {
	if status, _ := r.board.read(r.input.keyOf(obj)); status == nil && r.fixed == nil {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKeyFromObject(obj)}}
}

func (r *reporter) reconcile(ctx context.Context, req ctrl.Request) (verdict.Verdict, error) {
	key := gateway.Key{Kind: r.input.kind, Namespace: req.Namespace, Name: req.Name}
	status, former := r.board.read(key)
	obj, err := r.input.find(ctx, req.NamespacedName)
	if err != nil {
		return verdict.Verdict{}, err
	}
	if obj != nil && r.fixed != nil {
		status = r.fixed(obj)
	}

	switch {
	case obj == nil || status == nil:
		r.events.Forget(req.NamespacedName)
		if obj != nil && former != nil && former.UID == obj.GetUID() {
			err = r.Client.UpdateStatus(ctx, obj, func() { withdraw(obj, former) })
		}
		if err == nil {
			r.board.forget(key, former)
		}
		return verdict.Verdict{}, err
	case !status.Describes(obj):
		return verdict.Verdict{}, nil
	case status.Verdict.Reason == "" && len(status.Warnings) == 0:
		r.events.Forget(req.NamespacedName)
	default:
		r.events.Record(ctx, obj, status.Verdict, status.Warnings)
	}
	if err := r.Client.UpdateStatus(ctx, obj, func() { r.show(obj, status) }); err != nil || status.Verdict.State == verdict.Failing {
		return verdict.Verdict{}, err // The writer retries its own fault.
	}
	return status.Verdict, nil
}
