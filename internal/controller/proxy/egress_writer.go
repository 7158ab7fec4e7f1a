// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/egress"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/timing"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// ruleGrace is how long a group forwards for a Service that has left it, while kube-proxy catches up. If a group is
// deleted together with its Services, this also avoids a reload during shutdown, which can deadlock the stock proxy.
var ruleGrace = timing.Scaled(5 * time.Second)

// settleTime is how long a new replica is up before it gets traffic that other replicas can take. A WireGuard handshake can be
// lost just after login, and the next one is sent only 5 s later.
var settleTime = timing.Scaled(5 * time.Second)

// groupPod names a Pod of a group.
type groupPod struct {
	group string
	uid   types.UID
}

// groupEntry names an entry of a group's table.
type groupEntry struct{ group, key string }

// egressWriter rebuilds one egress group's table and EndpointSlices, and writes what differs. Its key is the group's name.
type egressWriter struct {
	*EgressGroups
	// dependents finds users' Services by the group that they ask for.
	dependents kube.Dependents
	// left times the entries whose Service has left.
	left reconciler.GraceTimer[groupEntry]
	// settling times the replicas that are up.
	settling reconciler.GraceTimer[groupPod]
	limiter  reconciler.RebuildLimiter
}

func (w *egressWriter) setup(mgr ctrl.Manager) error {
	var err error
	w.dependents, err = kube.IndexDependents(mgr, &corev1.ServiceList{}, "egress-group", func(svc *corev1.Service) []kube.Ref {
		if group := w.groupOf(svc); group != "" {
			return []kube.Ref{kube.RefTo[proxyv1alpha1.ProxyGroup]("", group)}
		}
		return nil
	})
	if err != nil {
		return err
	}
	pass, err := pause.Guard(mgr, nil, nil, reconciler.ReportProblems(w.Client, reconciler.Itself(w.Client, &proxyv1alpha1.ProxyGroup{}), w.reconcile))
	if err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(mgr).
		Named("egress-group-writer").
		WithOptions(reconciler.Options()).
		For(&proxyv1alpha1.ProxyGroup{}, builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, fleet.ObstacleChanged))).
		Watches(&corev1.Service{}, handler.EnqueueRequestsFromMapFunc(w.affectedGroups)).
		Watches(&discoveryv1.EndpointSlice{}, handler.EnqueueRequestsFromMapFunc(w.affectedGroups)).
		Watches(&networkingv1.NetworkPolicy{}, handler.EnqueueRequestsFromMapFunc(w.groupsAffectedByPolicy)).
		WatchesRawSource(&w.groupTrigger)
	return w.Fleets.WatchGroups(b).WithEventFilter(predicate.Not(predicate.NewPredicateFuncs(w.isIngressSecret))).Complete(pass)
}

// isIngressSecret reports whether an object is a certificate, or another Secret of an ingress group. Those change with each Ingress.
func (w *egressWriter) isIngressSecret(obj client.Object) bool {
	secretType := workload.SecretType(obj.GetLabels()[workload.LabelSecretType])
	if secretType == workload.CertificateSecret {
		return true
	}
	owner, _ := workload.OwnerOf(obj)
	if secretType == "" || owner.Type != workload.OwnerGroup {
		return false
	}
	// A cached read does not fail.
	group, _ := kube.Find[proxyv1alpha1.ProxyGroup](context.Background(), w.Client, "", owner.Name, client.UnsafeDisableDeepCopy)
	return group != nil && group.Spec.Type == proxyv1alpha1.ProxyGroupIngress
}

// groupOf returns the egress group that a user's Service asks for, if any.
func (w *egressWriter) groupOf(svc *corev1.Service) string {
	if !intent.Mentions(svc) {
		return ""
	}
	if want, _ := intent.ParseService(svc, w.Intent); want.Direction == intent.Egress {
		return want.Group
	}
	return ""
}

// affectedGroups maps a user's Service, or an object generated for one, to the group that it names and those that it is on.
func (w *egressWriter) affectedGroups(ctx context.Context, obj client.Object) []ctrl.Request {
	if kube.IsWellKnown(obj) {
		return w.allGroups(ctx) // Its addresses may be in any group's table.
	}
	owner, generated := workload.OwnerOf(obj)
	group := obj.GetAnnotations()[workload.AnnotationGroup]
	if svc, isService := obj.(*corev1.Service); isService && !generated {
		owner, group = serviceOwner(svc), w.groupOf(svc)
	}
	if group == "" {
		return nil
	}
	requests := []ctrl.Request{{NamespacedName: types.NamespacedName{Name: group}}}
	for _, other := range w.groupsOf(ctx, owner) {
		requests = append(requests, ctrl.Request{NamespacedName: types.NamespacedName{Name: other}})
	}
	return requests
}

func (w *egressWriter) reconcile(ctx context.Context, req ctrl.Request) (verdict.Verdict, error) {
	delay := w.limiter.Delay(req.Name)
	if delay > 0 {
		return verdict.RetryIn(delay), nil
	}
	owner := workload.GroupOwner(req.Name)
	group, err := kube.Find[proxyv1alpha1.ProxyGroup](ctx, w.Client, "", req.Name)
	if err != nil {
		return verdict.Verdict{}, err
	}
	seen, err := w.Fleets.Observe(ctx, owner)
	if err != nil {
		return verdict.Verdict{}, err
	}
	config, err := w.Fleets.SharedConfig(ctx, owner, proxyv1alpha1.ProxyGroupEgress)
	if err != nil {
		return verdict.Verdict{}, err
	}
	existing, err := w.slices(ctx, slicesTo(req.Name))
	if err != nil {
		return verdict.Verdict{}, err
	}
	health := owner.HealthService(w.Fleets.Namespace)
	if validation.CheckGroupRef(req.Name, group, proxyv1alpha1.ProxyGroupEgress) != nil {
		w.limiter.Resize(req.Name, 0)
		w.post(ctx, req.Name, nil)
		w.left.ForgetIf(func(entry groupEntry) bool { return entry.group == req.Name })
		w.settling.ForgetIf(func(pod groupPod) bool { return pod.group == req.Name })
		if operatorSlices := w.operatorSlices(owner, seen, true); len(operatorSlices) > 0 {
			var steps reconciler.Steps
			steps.Note(0, w.writeSlices(ctx, operatorSlices, existing, nil))
			steps.Note(w.abandonStuck(ctx, seen))
			return steps.End(verdict.Verdict{})
		}
		return verdict.Verdict{}, kube.FirstError(
			w.writeSlices(ctx, nil, existing, nil), w.Client.RemoveGenerated(ctx, health), config.Delete(ctx), w.unrestrict(ctx, owner, seen))
	}

	var steps reconciler.Steps
	view := egress.NewView(group, seen, proxyconfig.ParseEgressTable(config.Files()), w.Fleets.Namespace, existing)
	view.MaxRoutes, err = w.Fleets.RouteLimits(ctx)
	if err != nil {
		return verdict.Verdict{}, err
	}
	if err := w.gather(ctx, view, &steps); err != nil {
		return verdict.Verdict{}, err
	}
	limits, err := w.limitsOf(ctx, group, seen)
	if err != nil {
		return verdict.Verdict{}, err
	}
	routes := view.Refuse(limits)
	view.Advance()
	notes, err := w.restrict(ctx, view, seen, &steps)
	if err != nil {
		return verdict.Verdict{}, w.failed(ctx, view, err)
	}
	w.limiter.Resize(req.Name, len(view.Table))
	w.settle(view, &steps)
	if err := w.Client.Converge(ctx, health); err != nil {
		return verdict.Verdict{}, w.failed(ctx, view, err)
	}
	files := view.Table.Files(workload.HealthURL(health, view.AnyPodIP()), intent.Replicas(group))
	// A proxy looks again for a target that it could not find only when its files change.
	steps.Note(config.Touch(files, view.Unresolved()), nil)
	if err := config.Write(ctx, files); err != nil {
		return verdict.Verdict{}, w.failed(ctx, view, err)
	}
	for _, r := range view.Replicas {
		applied := view.HasApplied(r)
		steps.Note(config.PushUnless(ctx, r.Replica, applied))
		if applied {
			steps.Note(0, config.PushOnce(ctx, r.Pod))
		}
	}

	// The health Service's slices are written last. If a replica is in them, or gone from them, the same is then true of
	// every other Service's slices.
	traffic, healthSlices := view.DesiredSlices(health)
	if len(view.Replicas) == 0 {
		healthSlices = w.operatorSlices(owner, seen, false)
	}
	refused := func(slice *discoveryv1.EndpointSlice, err error) {
		view.MemberOf(slice).Obstacle = err
		steps.Note(0, err)
	}
	existingTraffic, existingHealth := view.ExistingSlices()
	if err := w.writeSlices(ctx, traffic, existingTraffic, refused); err != nil {
		return verdict.Verdict{}, kube.FirstError(w.failed(ctx, view, err), steps.Err())
	}
	steps.Note(0, w.writeSlices(ctx, healthSlices, existingHealth, nil))
	maps.Copy(routes, view.Routes())
	w.post(ctx, req.Name, withNotes(routes, notes))
	return steps.End(verdict.OK(meta.ReasonServing, "the egress config and the EndpointSlices are written"))
}

// gather finds the group's members: the Services that ask for it, and those that have moved to a group which is not ready yet.
func (w *egressWriter) gather(ctx context.Context, view *egress.View, steps *reconciler.Steps) error {
	name := view.Group.Name
	var asking corev1.ServiceList
	if err := w.Client.List(ctx, &asking, w.dependents.On(kube.RefOf(view.Group)), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("list Services: %w", err)
	}
	for _, svc := range kube.OldestFirst(asking.Items) {
		owner := serviceOwner(svc)
		clusterIPService, err := w.Fleets.ClusterIPService(ctx, owner)
		if err != nil {
			return err
		}
		if want, findings := intent.ParseService(svc, w.Intent); clusterIPService != nil && findings.Err() == nil {
			view.Add(&egress.Member{
				Owner: owner, ClusterIPService: clusterIPService, Request: new(egress.RequestFor(clusterIPService, want)),
				TargetMissing: w.Absence(view.Group.Spec.Tailnet, owner.NamespacedName).Lasts(want.Destination.Name),
			})
		} else if clusterIPService == nil && svc.DeletionTimestamp.IsZero() {
			view.Retain(owner.EgressName())
		}
	}

	for _, owner := range view.FormerMembers() {
		clusterIPService, err := w.Fleets.ClusterIPService(ctx, owner)
		if err != nil {
			return err
		}
		if clusterIPService != nil && !w.takenOver(ctx, owner, name) {
			view.Add(&egress.Member{Owner: owner, ClusterIPService: clusterIPService})
		}
	}

	w.left.ForgetIf(func(entry groupEntry) bool {
		_, written := view.Table[entry.key]
		return entry.group == name && (!written || view.HasMember(entry.key))
	})
	for key := range view.Table {
		if view.HasMember(key) {
			continue
		}
		if remaining := w.left.Left(groupEntry{name, key}, ruleGrace); remaining > 0 {
			view.Retain(key)
			steps.Note(remaining, nil)
		}
	}
	return nil
}

// takenOver reports whether the group that a Service has moved to takes its traffic. That group's slices would not show
// this reliably, because the slice of one IP family may be written before the other's.
func (w *egressWriter) takenOver(ctx context.Context, owner workload.Owner, from string) bool {
	return slices.ContainsFunc(w.groupsOf(ctx, owner), func(group string) bool {
		posted, _ := w.routes.Read(group, owner.NamespacedName)
		return group != from && posted.Endpoints > 0
	})
}

// settle marks the replicas that have only just come up.
func (w *egressWriter) settle(view *egress.View, steps *reconciler.Steps) {
	up := map[groupPod]bool{}
	for i, r := range view.Replicas {
		pod := groupPod{view.Group.Name, r.Pod.UID}
		up[pod] = true
		remaining := w.settling.Left(pod, settleTime)
		view.Replicas[i].Settling = remaining > 0 && view.CanSpare(r)
		if view.Replicas[i].Settling {
			steps.Note(remaining, nil)
		}
	}
	w.settling.ForgetIf(func(pod groupPod) bool { return pod.group == view.Group.Name && !up[pod] })
}

// writeSlices replaces existing with desired. A slice with no endpoints is not worth creating. If refused is not
// nil, it receives the Stalled errors, which are then not returned, so that one refused slice does not block the others.
func (w *egressWriter) writeSlices(
	ctx context.Context, desired []*discoveryv1.EndpointSlice, existing []discoveryv1.EndpointSlice, refused func(*discoveryv1.EndpointSlice, error),
) error {
	stale := make(map[string]*discoveryv1.EndpointSlice, len(existing))
	for i := range existing {
		stale[existing[i].Name] = &existing[i]
	}
	desired = slices.DeleteFunc(desired, func(slice *discoveryv1.EndpointSlice) bool {
		current := stale[slice.Name]
		delete(stale, slice.Name)
		if current == nil {
			return len(slice.Endpoints) == 0
		}
		return equality.Semantic.DeepEqual(current.Endpoints, slice.Endpoints) && equality.Semantic.DeepEqual(current.Ports, slice.Ports) &&
			equality.Semantic.DeepDerivative(slice.Labels, current.Labels)
	})
	errs := kube.Each(desired, func(slice *discoveryv1.EndpointSlice) error { return w.Client.Converge(ctx, slice) })
	for i, err := range errs {
		if refused != nil && err != nil && verdict.Of(err).State == verdict.Stalled {
			refused(desired[i], err)
			errs[i] = nil
		}
	}
	return kube.FirstError(
		kube.FirstError(errs...),
		kube.All(slices.Collect(maps.Values(stale)), func(slice *discoveryv1.EndpointSlice) error { return w.Client.Remove(ctx, slice) }),
	)
}

// operatorSlices returns health slices that lead to the operator, for a group that has no replica up and has Pods that may
// be in their pre-stop hook. The hook ends when something else answers at the health Service. Otherwise it would last six
// minutes, because kubelet does not cut a running hook short. ending is set if the group is being deleted, in which case
// every Pod is about to run its hook.
func (w *egressWriter) operatorSlices(group workload.Owner, seen *fleet.Observed, ending bool) []*discoveryv1.EndpointSlice {
	stopping := slices.ContainsFunc(seen.Replicas, func(r *fleet.Replica) bool {
		return r.Pod != nil && workload.HasPreStopHook(r.Pod) && (ending || !r.Pod.DeletionTimestamp.IsZero())
	})
	if !stopping || !w.Self.IsValid() {
		return nil
	}
	port := proxyconfig.PortMap{Port: workload.HealthPortMap.Port, Listen: w.Self.Port()}
	return []*discoveryv1.EndpointSlice{group.Slice(w.Fleets.Namespace, group.HealthName(), group, workload.FamilyOf(w.Self.Addr()),
		[]proxyconfig.PortMap{port}, []workload.Endpoint{{IP: w.Self.Addr()}})}
}

// failed posts err as the verdict of each member that is not Ready with its current request, and returns err.
func (w *egressWriter) failed(ctx context.Context, view *egress.View, err error) error {
	if kube.IsStale(err) {
		return err
	}
	routes := map[types.NamespacedName]egress.Route{}
	for _, m := range view.Members {
		if m.Request == nil {
			continue
		}
		posted, _ := w.routes.Read(view.Group.Name, m.Owner.NamespacedName)
		if !posted.Verdict.IsReady() || !reflect.DeepEqual(posted.Request, *m.Request) {
			posted = egress.Route{Request: *m.Request, Verdict: verdict.Of(err)}
		}
		routes[m.Owner.NamespacedName] = posted
	}
	w.post(ctx, view.Group.Name, routes)
	return err
}

// abandonStuck force-deletes the Pods of a deleted group that outlast their pre-stop hook (10 s) and their shutdown (25 s).
// The stock proxy deadlocks if SIGTERM finds it reloading its table, and kubelet would then wait six minutes.
// It returns when to call again.
func (w *egressWriter) abandonStuck(ctx context.Context, seen *fleet.Observed) (time.Duration, error) {
	const stuckAfter = 45 * time.Second
	var steps reconciler.Steps
	for _, r := range seen.Replicas {
		if r.Pod == nil || r.Pod.DeletionTimestamp == nil || r.Pod.DeletionGracePeriodSeconds == nil {
			continue
		}
		told := r.Pod.DeletionTimestamp.Add(-time.Duration(*r.Pod.DeletionGracePeriodSeconds) * time.Second)
		if left := stuckAfter - time.Since(told); left > 0 {
			steps.Note(left, nil)
			continue
		}
		err := w.Client.Delete(ctx, r.Pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &r.Pod.UID})
		steps.Note(0, w.Client.WriteFailed(r.Pod, client.IgnoreNotFound(err)))
	}
	return steps.Retry(), steps.Err()
}

// post puts routes in the result store, and queues each Service whose route has changed, and any group that it is leaving.
func (w *egressWriter) post(ctx context.Context, group string, routes map[types.NamespacedName]egress.Route) {
	for _, key := range w.routes.Post(group, routes) {
		w.enqueue(ctx, key, group)
	}
}
