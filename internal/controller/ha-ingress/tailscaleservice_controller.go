// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/hostnames"
	"github.com/tailnet-operator/tailnet-operator/internal/ingressgroup"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/timing"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

const (
	// routeDelay is the least time from a replica's echo until the status shows a new address or port. The proxy echoes a
	// config just before it takes effect, and nothing reports when the control plane has told peers where to connect.
	routeDelay = 500 * time.Millisecond
	// withdrawPatience is how long a deletion waits for a replica to confirm the withdrawal. Deleting the
	// Tailscale Service stops its traffic anyway.
	withdrawPatience = 15 * time.Second
)

// kubeProxyDelay is kube-proxy's least time between two updates of its rules. A new Service refuses connections until the
// update that has its endpoints.
var kubeProxyDelay = timing.Scaled(time.Second)

// addressDelay returns the least time from a replica's echo until the status shows the address. A passthrough's backend is
// often as new as the passthrough itself.
func addressDelay(ts *haingressv1alpha1.TailscaleService) time.Duration {
	if ts.Spec.Passthrough != nil {
		return routeDelay + kubeProxyDelay
	}
	return routeDelay
}

// statusReconciler reserves a TailscaleService's hostname, and writes its status from the results of the registrar
// and the group writer.
type statusReconciler struct {
	*Controllers
	events *reconciler.EventRecorder
	hosts  *hostChecker
	// interim delays a status update from one routine wait to another, since most objects are Ready a moment later.
	interim reconciler.GraceTimer[types.NamespacedName]
}

func (r *statusReconciler) setup(mgr ctrl.Manager) error {
	r.events = reconciler.NewEventRecorder(r.Client)
	pass, err := pause.Guard(mgr, &haingressv1alpha1.TailscaleService{}, r.events, r.reconcile)
	if err != nil {
		return err
	}
	claimants := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		ts := obj.(*haingressv1alpha1.TailscaleService)
		return r.dependents.RequestsOn(ctx, hostnameRef(cmp.Or(ts.Status.Hostname, intent.Hostname(ts))))
	})
	return ctrl.NewControllerManagedBy(mgr).
		Named("tailscaleservice").
		WithOptions(reconciler.Options()).
		For(&haingressv1alpha1.TailscaleService{}).
		Watches(&haingressv1alpha1.TailscaleService{}, claimants, builder.WithPredicates(claimChanged)).
		Watches(&proxyv1alpha1.ProxyGroup{}, r.dependents.Enqueue(), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.ConfigMap{}, r.Fleets.Hostnames.Enqueue(r.dependents)).
		Watches(&corev1.Service{}, r.dependents.Enqueue()).
		WatchesRawSource(&r.serviceTrigger).
		Complete(pass)
}

func (r *statusReconciler) reconcile(ctx context.Context, req ctrl.Request) (verdict.Verdict, error) {
	ts, err := kube.Find[haingressv1alpha1.TailscaleService](ctx, r.Client, req.Namespace, req.Name)
	if ts == nil {
		r.events.Forget(req.NamespacedName)
		r.interim.Forget(req.NamespacedName)
		r.hosts.forget(req.NamespacedName)
		return verdict.Verdict{}, err
	}
	group, err := kube.Find[proxyv1alpha1.ProxyGroup](ctx, r.Client, "", ts.Spec.ProxyGroup)
	if err != nil {
		return verdict.Verdict{}, err
	}
	noGroup := validation.CheckGroupRef(ts.Spec.ProxyGroup, group, proxyv1alpha1.ProxyGroupIngress)
	if deleting(ts) {
		return r.finalize(ctx, ts, noGroup != nil)
	}
	if err := r.Client.SetFinalizer(ctx, ts, haingressv1alpha1.Finalizer, true); err != nil {
		return verdict.Verdict{}, err
	}

	findings := validation.CheckTailscaleService(ts)
	status := ts.Status.DeepCopy()
	taken := findings.Err()
	if taken == nil {
		taken = r.claim(ctx, ts, status)
	}
	v, known := r.judge(ts, status, kube.FirstError(taken, noGroup))
	if noGroup != nil {
		ingressgroup.Serving{}.CopyTo(status)
	}
	current := ingressgroup.VersionOf(ts, status) == ingressgroup.VersionOf(ts, &ts.Status) && ts.Status.ObservedGeneration == ts.Generation
	if !known && current {
		return v, nil // The registrar or the group writer requeues this object when it has a result.
	}
	left := r.interim.HoldIf(current && isInterim(&ts.Status, status, v), req.NamespacedName, verdict.PatienceBehind(r.interim.Len()))
	if left > 0 {
		return v.Retry(left), nil
	}
	placed, _ := r.placements.Read(ts.Spec.ProxyGroup, req.NamespacedName)
	return r.report(ctx, ts, status, v, slices.Concat(findings.Warnings, r.ignoredOnBackendsOf(ctx, ts), placed.Warnings))
}

// isInterim reports whether a new status is only another stage of waiting, for an object that serves nothing yet.
func isInterim(recorded, next *haingressv1alpha1.TailscaleServiceStatus, v verdict.Verdict) bool {
	before := verdict.Recorded(recorded.Status)
	return v.IsRoutine() && before.IsRoutine() && recorded.FQDN == "" && next.FQDN == "" &&
		(v.Reason != before.Reason || next.Clusters != recorded.Clusters)
}

// claim records in status the hostname that ts holds on its tailnet. The object that has a hostname keeps it. If it is
// free, the oldest object that asks for it gets it, unless it is held for another namespace. For any other object, claim
// returns a verdict.
func (r *statusReconciler) claim(ctx context.Context, ts *haingressv1alpha1.TailscaleService, status *haingressv1alpha1.TailscaleServiceStatus) error {
	hostname, tailnet := intent.Hostname(ts), r.tailnetOf(ctx, ts)
	claimants, err := r.list(ctx, r.dependents.On(hostnameRef(hostname)))
	if err != nil {
		return err
	}
	holds, name := r.Fleets.Hostnames.Holds(ctx), hostnames.Name{Tailnet: tailnet, Hostname: hostname}
	has := func(claimant *haingressv1alpha1.TailscaleService) bool {
		return claimant.Status.Hostname == hostname && claimant.Status.Tailnet == tailnet
	}
	// A hold never takes a name from a Tailscale Service that exists.
	barred := func(claimant *haingressv1alpha1.TailscaleService) bool {
		return holds.Bars(name, claimant.Namespace) && (!has(claimant) || claimant.Status.Clusters == 0)
	}
	claimants = slices.DeleteFunc(claimants, barred)
	winner := slices.IndexFunc(claimants, has)
	if winner < 0 {
		winner = slices.IndexFunc(claimants, func(claimant *haingressv1alpha1.TailscaleService) bool {
			return !deleting(claimant) && intent.Hostname(claimant) == hostname && r.tailnetOf(ctx, claimant) == tailnet &&
				validation.CheckTailscaleService(claimant).Err() == nil
		})
	}

	held := hostname
	switch {
	case winner >= 0 && claimants[winner].UID != ts.UID:
		held, err = "", ingressgroup.HostnameTaken(hostname, describe(claimants[winner]))
	case barred(ts):
		held, err = "", holds.Refusal(name, ts.Namespace)
	}
	if status.Hostname != held || status.Tailnet != tailnet {
		*status = haingressv1alpha1.TailscaleServiceStatus{Status: status.Status, Hostname: held, Tailnet: tailnet}
	}
	return err
}

// describe names a TailscaleService as its user knows it.
func describe(ts *haingressv1alpha1.TailscaleService) string {
	if owner := metav1.GetControllerOf(ts); owner != nil {
		return fmt.Sprintf(`%s "%s/%s"`, owner.Kind, ts.Namespace, owner.Name)
	}
	return fmt.Sprintf(`TailscaleService "%s/%s"`, ts.Namespace, ts.Name)
}

// judge fills in status from the result stores. It returns the verdict, and false if that is only a wait for the
// registrar, the group writer or the host checker to post a result.
func (r *statusReconciler) judge(
	ts *haingressv1alpha1.TailscaleService, status *haingressv1alpha1.TailscaleServiceStatus, obstacle error,
) (verdict.Verdict, bool) {
	pending := ingressgroup.Pending(ts.Spec.ProxyGroup)
	key := client.ObjectKeyFromObject(ts)
	registered, isRegistered := r.registrations.Read(status.Tailnet, key)
	isRegistered = isRegistered && registered.Version == ingressgroup.VersionOf(ts, status)
	if isRegistered {
		status.Clusters, status.InheritedTags = registered.Clusters, slices.Clone(registered.InheritedTags)
	}
	placed, isPlaced := r.placements.Read(ts.Spec.ProxyGroup, key)
	isPlaced = isPlaced && placed.Version == ingressgroup.VersionOf(ts, status)
	var hosts ingressgroup.HostReport
	if isPlaced {
		var wait time.Duration
		hosts, wait = r.hosts.consult(ts, ts.Status.Status, placed.Version.Tailnet, placed.Hosting)
		if !placed.Verdict.IsReady() && !placed.Extends(status) {
			wait = 0
		}
		if placed.Extends(status) && hosts.Standing != ingressgroup.Unapproved {
			wait = max(wait, time.Until(placed.Since.Add(addressDelay(ts))))
		}
		isPlaced, pending = wait <= 0, pending.Retry(wait)
	}
	switch {
	case isPlaced && hosts.Standing == ingressgroup.Unapproved:
		status.ServingReplicas = 0 // An address that is shown already stays, as it does while the replicas restart.
	case isPlaced:
		placed.CopyTo(status)
	}

	switch {
	case obstacle != nil:
		return verdict.Of(obstacle), true
	case isRegistered && !registered.Verdict.IsReady():
		return registered.Verdict, true
	case !isRegistered || !isPlaced:
		return pending, false
	}
	v, recorded := placed.Verdict, verdict.Recorded(ts.Status.Status)
	if v.IsReady() && recorded.IsReady() && registered.Clusters > 1 && registered.Ports.Declared == nil {
		return recorded, true // Only a list would show what the other clusters serve.
	}
	if v.IsReady() {
		v.Message += registered.SharingNote()
	}
	return hosts.Amend(v), true
}

func (r *statusReconciler) report(
	ctx context.Context, ts *haingressv1alpha1.TailscaleService, status *haingressv1alpha1.TailscaleServiceStatus,
	v verdict.Verdict, warnings verdict.Warnings,
) (verdict.Verdict, error) {
	if !workload.IsGenerated(ts) { // A shim emits Events on its own object.
		r.events.Record(ctx, ts, v, warnings)
	}
	if err := r.noteLeftName(ctx, ts, status); err != nil {
		return verdict.Verdict{}, err
	}
	v.Record(&status.Status, ts.Generation)
	return v, r.Client.UpdateStatus(ctx, ts, func() { ts.Status = *status })
}

// noteLeftName records in the ledger that an object is giving up its hostname for another. Once the status has
// changed, nothing else would distinguish the old name from one whose object has vanished.
func (r *statusReconciler) noteLeftName(ctx context.Context, ts *haingressv1alpha1.TailscaleService, next *haingressv1alpha1.TailscaleServiceStatus) error {
	held := ts.Status
	stays := held.Hostname == next.Hostname && held.Tailnet == next.Tailnet
	if held.Hostname == "" || stays || (deleting(ts) && held.Hostname == intent.Hostname(ts)) {
		return nil
	}
	page, err := r.Fleets.Ledger.Open(ctx, held.Tailnet)
	if err != nil {
		return err
	}
	page.Services[proxyconfig.ServiceNamed(held.Hostname)] = ledger.Service{Cause: removal.HostnameChanged, Owner: describe(ts)}
	return page.Save(ctx)
}

// finalize waits for the replicas to withdraw the Tailscale Service. It then gives up the hostname, so that the registrar
// releases the Tailscale Service, and removes the finalizer once that is done.
func (r *statusReconciler) finalize(ctx context.Context, ts *haingressv1alpha1.TailscaleService, noGroup bool) (verdict.Verdict, error) {
	key, status := client.ObjectKeyFromObject(ts), ts.Status.DeepCopy()
	v := verdict.Wait(meta.ReasonWithdrawing, "deleting Tailscale Service %s", proxyconfig.ServiceNamed(intent.Hostname(ts)))
	ingressgroup.Serving{}.CopyTo(status)

	if status.Hostname != "" {
		placed, _ := r.placements.Read(ts.Spec.ProxyGroup, key)
		withdrawn := noGroup || (placed.Version == ingressgroup.VersionOf(ts, status) && placed.Withdrawn)
		if patience := time.Until(ts.DeletionTimestamp.Add(withdrawPatience)); !withdrawn && patience > 0 {
			v = v.Retry(patience)
		} else {
			status.Hostname = ""
		}
	} else if registered, _ := r.registrations.Read(status.Tailnet, key); registered.Version == ingressgroup.VersionOf(ts, status) {
		if registered.Verdict.IsReady() {
			return verdict.Verdict{}, r.Client.SetFinalizer(ctx, ts, haingressv1alpha1.Finalizer, false)
		}
		v = registered.Verdict
	}
	return r.report(ctx, ts, status, v, nil)
}
