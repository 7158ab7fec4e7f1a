// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// registrars is the controller that runs a registrar for each tailnet, so that an outage of one tailnet does not delay
// the others. Its key is the tailnet's name.
type registrars struct {
	*Controllers
	sources claimSources

	mu        sync.Mutex
	byTailnet map[string]*registrar
}

func (r *registrars) setup(mgr ctrl.Manager) error {
	r.byTailnet = map[string]*registrar{}
	pass, err := pause.Guard(mgr, nil, nil, reconciler.ReportErrors(r.Client, r.Tailnets.Subject, r.reconcile))
	if err != nil {
		return err
	}
	enqueue := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return tailnetRequests(r.tailnetsOf(ctx, obj)...)
	})
	b := ctrl.NewControllerManagedBy(mgr).
		Named("tailscale-service-registrar").
		WithOptions(reconciler.Options()).
		Watches(&proxyv1alpha1.ProxyGroup{}, enqueue, builder.WithPredicates(groupChanged)).
		Watches(&corev1.ConfigMap{}, enqueue, builder.WithPredicates(predicate.NewPredicateFuncs(func(obj client.Object) bool {
			return r.Fleets.Ledger.Is(obj) || r.Uninstall.Is(obj)
		}))).
		Watches(&proxyv1alpha1.Tailnet{}, enqueue).
		Watches(&corev1.Secret{}, enqueue).
		WatchesRawSource(&r.registrarTrigger)
	for _, source := range r.sources {
		b = source.watch(b)
	}
	return b.Complete(pass)
}

func tailnetRequests(names ...string) []ctrl.Request {
	requests := make([]ctrl.Request, len(names))
	for i, name := range names {
		requests[i].Name = name
	}
	return requests
}

// groupChanged passes a change of a ProxyGroup's spec, and the changes that show the end of a restore.
var groupChanged = predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}, fleet.ObstacleChanged,
	predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.(*proxyv1alpha1.ProxyGroup).Status.ReadyReplicas == 0 && e.ObjectNew.(*proxyv1alpha1.ProxyGroup).Status.ReadyReplicas > 0
	}})

// tailnetsOf returns the tailnets that an object matters to.
func (r *registrars) tailnetsOf(ctx context.Context, obj client.Object) []string {
	switch obj := obj.(type) {
	case *proxyv1alpha1.ProxyGroup:
		return []string{obj.Spec.Tailnet}
	case *corev1.ConfigMap:
		return slices.DeleteFunc(r.Fleets.Ledger.Tailnets(ctx), func(name string) bool {
			page, err := r.Fleets.Ledger.Open(ctx, name)
			return err != nil || len(page.Services)+len(page.Restores) == 0
		})
	case *proxyv1alpha1.Tailnet:
		return []string{obj.Name}
	}
	return r.Tailnets.Using(ctx, client.ObjectKeyFromObject(obj))
}

func (r *registrars) reconcile(ctx context.Context, req ctrl.Request) (verdict.Verdict, error) {
	r.mu.Lock()
	one := r.byTailnet[req.Name]
	if one == nil {
		one = &registrar{
			Controllers: r.Controllers, sources: r.sources, tailnet: req.Name, created: map[proxyconfig.ServiceName]bool{},
			batches: newBatchPace(),
		}
		r.byTailnet[req.Name] = one
	}
	r.mu.Unlock()
	return one.reconcile(ctx)
}
