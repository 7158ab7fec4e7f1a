// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/pods"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/routing"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

const (
	sliceIndex = "service"
	// departureRetry is how often a group looks whether another has taken over a Service that is moving there.
	departureRetry = time.Second
)

// groupWriter rebuilds all that one ingress group's replicas read, and writes what differs. Its key is the group.
type groupWriter struct {
	*Controllers
	limiter reconciler.RebuildLimiter
}

func (w *groupWriter) setup(mgr ctrl.Manager) error {
	err := kube.Index(mgr, &discoveryv1.EndpointSlice{}, sliceIndex, func(obj *discoveryv1.EndpointSlice) []string {
		return []string{string(endpointsOf(obj))}
	})
	if err != nil {
		return err
	}
	pass, err := pause.Guard(mgr, nil, nil, w.reconcile)
	if err != nil {
		return err
	}
	own := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []ctrl.Request {
		return groupsOf(obj.(*haingressv1alpha1.TailscaleService))
	})
	through := func(ref func(client.Object) kube.Ref) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
			dependents, _ := w.list(ctx, w.dependents.On(ref(obj))) // A cached list by index does not fail.
			return groupsOf(dependents...)
		})
	}
	b := ctrl.NewControllerManagedBy(mgr).
		Named("ingress-group-writer").
		WithOptions(reconciler.Options()).
		For(&proxyv1alpha1.ProxyGroup{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&haingressv1alpha1.TailscaleService{}, own, builder.WithPredicates(claimChanged)).
		Watches(&corev1.Service{}, through(kube.RefOf)).
		Watches(&discoveryv1.EndpointSlice{}, through(endpointsOf)).
		Watches(&rbacv1.Role{}, w.Fleets.EnqueueOwner(workload.OwnerGroup)).
		Watches(&rbacv1.RoleBinding{}, w.Fleets.EnqueueOwner(workload.OwnerGroup)).
		WatchesRawSource(&w.groupTrigger)
	return w.Fleets.WatchGroups(b).Complete(pass)
}

func endpointsOf(slice client.Object) kube.Ref {
	return endpointsRef(slice.GetNamespace(), slice.GetLabels()[discoveryv1.LabelServiceName])
}

func groupsOf(services ...*haingressv1alpha1.TailscaleService) []ctrl.Request {
	requests := make([]ctrl.Request, len(services))
	for i, ts := range services {
		requests[i].Name = ts.Spec.ProxyGroup
	}
	return requests
}

func (w *groupWriter) reconcile(ctx context.Context, req ctrl.Request) (verdict.Verdict, error) {
	delay := w.limiter.Delay(req.Name)
	if delay > 0 {
		return verdict.RetryIn(delay), nil
	}
	owner := workload.GroupOwner(req.Name)
	group, err := kube.Find[proxyv1alpha1.ProxyGroup](ctx, w.Client, "", req.Name)
	if err != nil {
		return verdict.Verdict{}, err
	}
	config, err := w.Fleets.SharedConfig(ctx, owner, proxyv1alpha1.ProxyGroupIngress)
	if err != nil {
		return verdict.Verdict{}, err
	}
	certificates, err := w.certificateStore(ctx, owner)
	if err != nil {
		return verdict.Verdict{}, err
	}
	var steps reconciler.Steps
	if validation.CheckGroupRef(req.Name, group, proxyv1alpha1.ProxyGroupIngress) != nil {
		w.limiter.Resize(req.Name, 0)
		w.post(req.Name, nil)
		steps.Note(0, kube.FirstError(config.Delete(ctx), certificates.revokeAccess(ctx)))
		steps.Note(certificates.retire(ctx, nil))
		return steps.End(verdict.Verdict{})
	}

	view, err := w.observe(ctx, group, proxyconfig.ParseIngressTable(config.Files()))
	if err != nil {
		return verdict.Verdict{}, err
	}
	w.limiter.Resize(req.Name, len(view.members))
	// A certificate needs its Secret and the right to write it before its entry makes a replica order it.
	certificates.provide(ctx, view, &steps)
	view.advance()
	err = certificates.grantAccess(ctx, certificatesOf(view.table))
	if err == nil {
		err = config.Write(ctx, view.table.Files())
	}
	if err != nil {
		if !kube.IsStale(err) {
			w.post(req.Name, view.failed(err))
		}
		_, earlier := steps.End(verdict.Verdict{})
		return verdict.Verdict{}, kube.FirstError(err, earlier)
	}

	// A new list of Services reaches a Pod with the same refresh as the shared config.
	for _, r := range view.replicas {
		steps.Note(w.Fleets.Advertise(ctx, r.Replica, view.advertised(r)))
		if r.Up() {
			steps.Note(config.PushUnless(ctx, r.Pod, view.hasApplied(r)))
		}
		if pods.Gated(r.Pod, workload.IngressGate) && view.hasCaughtUp(r) {
			steps.Note(0, pods.OpenGate(ctx, w.Client, r.Pod, workload.IngressGate))
		}
	}
	if len(view.departing) > 0 {
		steps.Note(departureRetry, nil)
	}
	steps.Note(certificates.retire(ctx, view))
	w.post(req.Name, view.placements())
	return steps.End(verdict.OK(meta.ReasonServing, "the ingress config is written"))
}

// post puts placements in the result store, and queues the objects for which they are news.
func (w *groupWriter) post(group string, placements map[types.NamespacedName]placement) {
	for key, placed := range placements {
		if before, _ := w.placements.Read(group, key); placed.replicas > 0 {
			placed.since = before.since
			if placed.since.IsZero() || placed.adds(before.ports) {
				placed.since = time.Now()
			}
			placements[key] = placed
		}
	}
	for _, key := range w.placements.Post(group, placements) {
		w.serviceTrigger.Enqueue(key)
	}
}

// observe gathers what a pass decides from.
func (w *groupWriter) observe(ctx context.Context, group *proxyv1alpha1.ProxyGroup, written proxyconfig.IngressTable) (*groupView, error) {
	seen, err := w.Fleets.Observe(ctx, workload.GroupOwner(group.Name))
	if err != nil {
		return nil, err
	}
	view := newGroupView(group, seen, written)
	services, err := w.list(ctx, w.dependents.On(groupRef(group.Name)))
	if err != nil {
		return nil, err
	}
	for _, ts := range services {
		if ts.Status.Hostname == "" || ts.Status.Tailnet != group.Spec.Tailnet {
			continue
		}
		m := &member{ts: ts, name: proxyconfig.ServiceNamed(ts.Status.Hostname)}
		if registered, ok := w.registrations.Read(group.Spec.Tailnet, client.ObjectKeyFromObject(ts)); ok &&
			registered.version.uid == ts.UID && registered.version.hostname == ts.Status.Hostname {
			m.registered = &registered
		}
		if m.registered != nil && m.registered.clusters > 0 && view.domain != "" && actionable(ts) {
			if err := w.resolve(ctx, m, view.fqdn(m)); err != nil {
				return nil, err
			}
		}
		if ts.Spec.Passthrough != nil && workload.RunsInUserspace(seen.StatefulSet) {
			m.evicted, m.obstacle = true, passthroughInUserspace()
		}
		view.members = append(view.members, m)
	}
	view.departing, err = w.departing(ctx, view)
	return view, err
}

func passthroughInUserspace() verdict.Verdict {
	v := proxyclass.NeedsKernel("a passthrough")
	v.Message += " for the ProxyGroup, or replace the passthrough with TCP listeners"
	return v
}

// departing returns the Services in a group's table that have moved to another group, which does not serve them yet.
func (w *groupWriter) departing(ctx context.Context, view *groupView) ([]proxyconfig.ServiceName, error) {
	others := maps.Clone(view.table)
	for _, m := range view.members {
		delete(others, m.name)
	}
	var names []proxyconfig.ServiceName
	for name := range others {
		claimants, err := w.list(ctx, w.dependents.On(hostnameRef(name.Hostname())))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(claimants, func(ts *haingressv1alpha1.TailscaleService) bool {
			placed, _ := w.placements.Read(ts.Spec.ProxyGroup, client.ObjectKeyFromObject(ts))
			// An object that has only just claimed a name which another gave up has never been registered.
			return ts.Status.Hostname == name.Hostname() && ts.Status.Tailnet == view.group.Spec.Tailnet &&
				ts.Status.Clusters > 0 && !deleting(ts) && placed.replicas == 0
		}) {
			names = append(names, name)
		}
	}
	return names, nil
}

// resolve works out the entry that serves a member.
func (w *groupWriter) resolve(ctx context.Context, m *member, fqdn string) error {
	spec := &m.ts.Spec
	services, err := kube.Services(ctx, w.Client, m.ts.Namespace, routing.BackendServices(spec))
	if err != nil {
		return err
	}
	m.backends = routing.Backends{Namespace: m.ts.Namespace, ClusterDomain: w.ClusterDomain, Services: services}
	if spec.Passthrough == nil {
		m.entry = &proxyconfig.IngressEntry{Site: m.backends.Site(spec.Listeners, fqdn)}
		return nil
	}

	var endpoints discoveryv1.EndpointSliceList
	byService := client.MatchingFields{sliceIndex: string(endpointsRef(m.ts.Namespace, spec.Passthrough.Service))}
	if err := w.Client.List(ctx, &endpoints, byService); err != nil {
		return fmt.Errorf("list EndpointSlices: %w", err)
	}
	ready := slices.ContainsFunc(endpoints.Items, func(slice discoveryv1.EndpointSlice) bool { return kube.HasReadyEndpoint(&slice) })
	m.entry = new(proxyconfig.Passthrough(m.registered.addresses, m.backends.ClusterIPs(spec.Passthrough.Service, ready)))
	return nil
}
