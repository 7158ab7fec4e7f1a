// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"context"
	"fmt"
	"slices"
	"sync"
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
	"github.com/tailnet-operator/tailnet-operator/internal/certificates"
	"github.com/tailnet-operator/tailnet-operator/internal/ingressgroup"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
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

const sliceIndex = "service"

// groupWriter rebuilds everything that one ingress group's replicas read, and writes what differs. Its key is the group's name.
type groupWriter struct {
	*Controllers
	hosts   *hostChecker
	limiter reconciler.RebuildLimiter
	// departures has the objects that each group still serves, although they have moved to another.
	departures reconciler.ResultStore[struct{}]
	// certificateWaits has the ingressgroup.CertificateWaits of each group.
	certificateWaits sync.Map
}

func (w *groupWriter) setup(mgr ctrl.Manager) error {
	err := kube.Index(mgr, &discoveryv1.EndpointSlice{}, sliceIndex, func(obj *discoveryv1.EndpointSlice) []string {
		return []string{string(endpointsOf(obj))}
	})
	if err != nil {
		return err
	}
	pass, err := pause.Guard(mgr, nil, nil, reconciler.ReportProblems(w.Client, reconciler.Itself(w.Client, &proxyv1alpha1.ProxyGroup{}), w.reconcile))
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
	if isAPIServer(group) && !deleting(group) {
		return verdict.Verdict{}, nil // Its certificate is the API server writer's, until the group is deleted.
	}
	config, err := w.Fleets.SharedConfig(ctx, owner, proxyv1alpha1.ProxyGroupIngress)
	if err != nil {
		return verdict.Verdict{}, err
	}
	certs, err := w.certificates.ForGroup(ctx, owner)
	if err != nil {
		return verdict.Verdict{}, err
	}
	var steps reconciler.Steps
	if validation.CheckGroupRef(req.Name, group, proxyv1alpha1.ProxyGroupIngress) != nil {
		w.limiter.Resize(req.Name, 0)
		w.certificateWaits.Delete(req.Name)
		w.post(req.Name, nil)
		w.postDepartures(ctx, req.Name, nil)
		steps.Note(0, kube.FirstError(config.Delete(ctx), certs.RevokeAccess(ctx)))
		steps.Note(certs.Retire(ctx, certificates.Usage{}))
		return steps.End(verdict.Verdict{})
	}

	view, err := w.observe(ctx, group, proxyconfig.ParseIngressTable(config.Files()))
	if err != nil {
		return verdict.Verdict{}, err
	}
	w.limiter.Resize(req.Name, len(view.Members))
	// The Secret and the Role come before the config entry, which makes a replica order the certificate and store it.
	steps.Note(0, provideCertificates(ctx, certs, view))
	needless, err := provideNeedless(ctx, certs, view)
	steps.Note(0, err)
	steps.Note(w.timeCertificates(view), nil)
	view.Advance()
	err = certs.GrantAccess(ctx, append(view.CertificatesOrdered(), needless...), owner.FleetName())
	if err == nil {
		err = config.Write(ctx, view.Table.Files())
	}
	if err != nil {
		if !kube.IsStale(err) {
			w.post(req.Name, view.PlacementsAfterFailure(err))
		}
		return verdict.Verdict{}, kube.FirstError(err, steps.Err())
	}

	// One refresh of a Pod's volumes delivers both its new advertisements and the shared config.
	for _, r := range view.Replicas {
		steps.Note(w.Fleets.Advertise(ctx, r.Replica, view.Advertised(r)))
		if r.Up() {
			steps.Note(config.PushUnless(ctx, r.Replica, view.HasApplied(r)))
		}
		if pods.Gated(r.Pod, workload.IngressGate) && view.HasCaughtUp(r) {
			steps.Note(0, pods.OpenGate(ctx, w.Client, r.Pod, workload.IngressGate))
		}
	}
	if len(view.Departing) > 0 {
		steps.Note(departureRetry, nil)
	}
	steps.Note(certs.Retire(ctx, certificateUsage(view)))
	steps.Note(w.post(req.Name, view.Placements()), nil)
	return steps.End(verdict.OK(meta.ReasonServing, "the ingress config is written"))
}

// post puts placements in the result store, and queues the objects whose placement has changed, and the registrar if it has
// ports to declare. It returns how soon a placement will change by itself, or zero.
func (w *groupWriter) post(group string, placements map[types.NamespacedName]ingressgroup.Placement) (next time.Duration) {
	now := time.Now()
	for key, placed := range placements {
		before, _ := w.placements.Read(group, key)
		next = verdict.Sooner(next, placed.Follow(before, now))
		placements[key] = placed
	}
	for _, key := range w.placements.Post(group, placements) {
		w.serviceTrigger.Enqueue(key)
	}
	for key, placed := range placements {
		if registered, _ := w.registrations.Read(placed.Version.Tailnet, key); placed.Declaration.Changes(registered.Ports) {
			w.registrarTrigger.Enqueue(types.NamespacedName{Name: placed.Version.Tailnet})
			break
		}
	}
	return next
}

// observe reads the group's fleet and its members from the cache.
func (w *groupWriter) observe(ctx context.Context, group *proxyv1alpha1.ProxyGroup, written proxyconfig.IngressTable) (*ingressgroup.View, error) {
	seen, err := w.Fleets.Observe(ctx, workload.GroupOwner(group.Name))
	if err != nil {
		return nil, err
	}
	view := ingressgroup.NewView(group, seen, written)
	view.Tags = w.Fleets.TagsOrDefault(intent.Tags(group.Spec.Tags))
	view.MaxRoutes, err = w.Fleets.RouteLimits(ctx)
	if err != nil {
		return nil, err
	}
	services, err := w.list(ctx, w.dependents.On(groupRef(group.Name)))
	if err != nil {
		return nil, err
	}
	for _, ts := range services {
		if ts.Status.Hostname == "" || ts.Status.Tailnet != group.Spec.Tailnet {
			continue
		}
		m := &ingressgroup.Member{Object: ts, Name: proxyconfig.ServiceNamed(ts.Status.Hostname), Arriving: w.departures.Has(client.ObjectKeyFromObject(ts))}
		if registered, ok := w.registrations.Read(group.Spec.Tailnet, client.ObjectKeyFromObject(ts)); ok &&
			registered.Version.UID == ts.UID && registered.Version.Hostname == ts.Status.Hostname {
			m.Registration = &registered
		}
		if m.Registration != nil && m.Registration.Clusters > 0 && view.Domain != "" && actionable(ts) {
			if err := w.resolve(ctx, view, m); err != nil {
				return nil, err
			}
		}
		if ts.Spec.Passthrough != nil && workload.RunsInUserspace(seen.StatefulSet) {
			m.Evicted, m.Obstacle = true, passthroughInUserspace()
		}
		if routing.UsesRouter(ts.Spec.Listeners) && group.Spec.Router == nil {
			m.Evicted, m.Obstacle = true, validation.CheckRouterRef(group.Name, group)
		}
		view.Members = append(view.Members, m)
	}
	return view, w.findDeparting(ctx, view)
}

func passthroughInUserspace() verdict.Verdict {
	v := proxyclass.NeedsKernel("a passthrough")
	v.Message += " for the ProxyGroup, or replace the passthrough with TCP listeners"
	return v
}

// actionable reports whether a TailscaleService's spec is one to act on: valid, and for the hostname that it holds.
func actionable(ts *haingressv1alpha1.TailscaleService) bool {
	return !deleting(ts) && ts.Status.Hostname == intent.Hostname(ts) && validation.CheckTailscaleService(ts).Err() == nil
}

// resolve works out the entry that serves a member.
func (w *groupWriter) resolve(ctx context.Context, view *ingressgroup.View, m *ingressgroup.Member) error {
	spec := &m.Object.Spec
	services, err := kube.Services(ctx, w.Client, m.Object.Namespace, routing.BackendServices(spec))
	if err != nil {
		return err
	}
	m.Backends = routing.Backends{Namespace: m.Object.Namespace, ClusterDomain: w.ClusterDomain, Services: services, BesideRouter: view.Group.Spec.Router != nil}
	if spec.Passthrough == nil {
		m.Entry = &proxyconfig.IngressEntry{Site: m.Backends.Site(spec.Listeners, view.FQDN(m), m.Object.UID)}
		return nil
	}

	var endpoints discoveryv1.EndpointSliceList
	byService := client.MatchingFields{sliceIndex: string(endpointsRef(m.Object.Namespace, spec.Passthrough.Service))}
	if err := w.Client.List(ctx, &endpoints, byService); err != nil {
		return fmt.Errorf("list EndpointSlices: %w", err)
	}
	ready := slices.ContainsFunc(endpoints.Items, func(slice discoveryv1.EndpointSlice) bool { return kube.HasReadyEndpoint(&slice) })
	m.Entry = new(proxyconfig.Passthrough(m.Registration.Addresses, m.Backends.ClusterIPs(spec.Passthrough.Service, ready)))
	return nil
}
