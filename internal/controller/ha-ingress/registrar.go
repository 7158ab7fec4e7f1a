// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/ingressgroup"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

const (
	// listInterval is how soon a change made in the admin console, or by another cluster, is noticed.
	listInterval = 30 * time.Second
	// batchGap lets work gather between batches, and slows down two clusters that overwrite each other's writes.
	batchGap = 100 * time.Millisecond
	// faultRetry is when to retry a failed write whose error has no retry delay of its own.
	faultRetry = 2 * time.Second
)

// registrar makes one tailnet's Tailscale Services match the claims of its sources. It has one key, so its fields need no
// lock. An annotation on each Tailscale Service says whether this cluster owns it, and the ledger says why one is no
// longer wanted.
type registrar struct {
	*Controllers
	sources claimSources
	// tailnet is empty for the default tailnet.
	tailnet string

	// api is the client of the last pass. New credentials replace it, and then failures are retried at once.
	api *tailnet.Client
	// services is the last list, or nil before the first.
	services ingressgroup.Services
	listed   time.Time
	failures map[proxyconfig.ServiceName]failure
	// created has the Tailscale Services that this process has created, for as long as an object keeps them.
	created map[proxyconfig.ServiceName]bool
	// posted is what the last pass gave the sources.
	posted  map[ingressgroup.Key]ingressgroup.Registration
	limiter reconciler.RebuildLimiter
	batches batchPace
}

// failure keeps a write that failed from being repeated with every batch.
type failure struct {
	attempted tailnet.Claim
	verdict   verdict.Verdict
	retryAt   time.Time
}

func (r *registrar) reconcile(ctx context.Context) (verdict.Verdict, error) {
	delay := r.batches.delay()
	if delay == 0 {
		delay = r.limiter.Delay(r.tailnet)
	}
	if delay > 0 {
		return verdict.RetryIn(delay), nil
	}
	page, wanted, err := r.gather(ctx)
	if err != nil {
		return verdict.Verdict{}, err
	}
	r.limiter.Resize(r.tailnet, len(wanted.Claimants))
	maps.DeleteFunc(r.created, func(name proxyconfig.ServiceName, _ bool) bool { return !wanted.Keeps(name) })
	outage := r.sync(ctx, page, wanted)
	seen := r.observation(outage)

	begun, graceLeft := wanted.UpdateLedger(seen, time.Now())
	if err := page.Save(ctx); err != nil {
		return verdict.Verdict{}, kube.FirstError(err, outage)
	}
	for _, orphan := range begun {
		r.Fleets.Remover.Postpone(ctx, page.Object(), orphan)
	}
	r.posted = wanted.Registrations(seen)
	r.sources.post(ctx, r.tailnet, r.posted)

	idle := len(wanted.Claimants) == 0
	if idle && !wanted.OwnsAny(r.services) && (outage == nil || r.services != nil) {
		if err := r.holdTailnet(ctx, false); err != nil {
			return verdict.Verdict{}, kube.FirstError(err, outage)
		}
	}
	switch v := verdict.Of(outage); {
	case idle && v.State == verdict.Stalled && v.Reason != meta.ReasonWrongTailnet:
		// No object needs a Tailscale Service, so the credentials need not allow them, and there is nothing to retry.
		return verdict.OK(meta.ReasonValid, "no object needs a Tailscale Service, so this is ignored: %s", v.Message), nil
	case outage != nil:
		return verdict.Verdict{}, outage
	}
	return verdict.OK(meta.ReasonServing, "the Tailscale Services have been listed").Retry(graceLeft).Retry(r.nextPass(wanted)), nil
}

// gather reads the ledger and the claimants from the cache.
func (r *registrar) gather(ctx context.Context) (*ledger.Page, *ingressgroup.Demand, error) {
	// The ledger is read first, so that the objects are at least as new as its entries about their names.
	page, err := r.Fleets.Ledger.Open(ctx, r.tailnet)
	if err != nil {
		return nil, nil, err
	}
	claimants, err := r.sources.claimants(ctx, r.tailnet)
	if err != nil {
		return nil, nil, err
	}
	scope := ingressgroup.Scope{Tailnet: r.tailnet, ClusterID: r.Fleets.ClusterID, Ledger: &page.Entries, Grace: r.Fleets.OrphanGrace}
	if r.Uninstall.Requested(ctx) {
		scope.Grace = 0
	}
	return page, ingressgroup.NewDemand(scope, claimants), nil
}

func (r *registrar) observation(outage error) ingressgroup.Observation {
	failures := make(map[proxyconfig.ServiceName]verdict.Verdict, len(r.failures))
	for name, failed := range r.failures {
		failures[name] = failed.verdict
	}
	return ingressgroup.Observation{Services: r.services, Outage: outage, Failures: failures, Created: r.created, Previous: r.posted}
}

// nextPass returns how long it is until the next batch, retry or list is due.
func (r *registrar) nextPass(wanted *ingressgroup.Demand) time.Duration {
	if len(r.due(wanted)) > 0 {
		return batchGap
	}
	next := r.listed.Add(r.interval(wanted))
	for _, failed := range r.failures {
		if failed.retryAt.Before(next) {
			next = failed.retryAt
		}
	}
	return max(time.Until(next), batchGap)
}

// sync writes one batch, after a fresh list, and finds out its results. It makes no call if the last list
// is recent and shows nothing to do. It returns an error if it could not list.
func (r *registrar) sync(ctx context.Context, page *ledger.Page, wanted *ingressgroup.Demand) error {
	if err := r.checkClusterID(page); err != nil {
		return err
	}
	api, err := r.Fleets.Admin(ctx, r.tailnet)
	if err != nil {
		return err
	}
	if api != r.api {
		r.api, r.listed, r.failures = api, time.Time{}, map[proxyconfig.ServiceName]failure{}
	}
	if time.Since(r.listed) < r.interval(wanted) && len(r.due(wanted)) == 0 && !wanted.OutdatesList(r.services) {
		return nil
	}
	if err := r.relist(ctx, wanted); err != nil {
		return err
	}

	batch := r.due(wanted)
	if len(batch) == 0 {
		return nil
	}
	if err := r.holdTailnet(ctx, true); err != nil {
		return err
	}
	batch = batch[:r.batches.start(len(batch), len(wanted.Claimants))]
	var mu sync.Mutex
	stored := maps.Clone(r.services)
	errs := kube.Each(batch, func(w ingressgroup.Write) error {
		if w.Release != nil {
			_, err := r.Fleets.Remover.Remove(ctx, page.Object(), *w.Release, func() error { return api.WriteService(ctx, w.Service) })
			return err
		}
		service, err := api.PutService(ctx, w.Service)
		mu.Lock()
		defer mu.Unlock()
		stored[w.Claim.Name] = service
		return err
	})
	// The answer to a creation says all that a list would. Another cluster may have overwritten any other write.
	answered := true
	for i, w := range batch {
		_, existed := r.services[w.Claim.Name]
		if !existed {
			r.created[w.Claim.Name] = true
		}
		answered = answered && !existed && errs[i] == nil && len(stored[w.Claim.Name].Addresses()) > 0
		before := r.failures[w.Claim.Name]
		delete(r.failures, w.Claim.Name)
		if errs[i] != nil {
			v := verdict.Of(errs[i])
			if v.Message != before.verdict.Message { // A release may have no object to report this on.
				log.FromContext(ctx).Info("Could not write a Tailscale Service", "service", w.Claim.Name, "error", v.Message)
			}
			r.failures[w.Claim.Name] = failure{attempted: w.Claim, verdict: v, retryAt: time.Now().Add(cmp.Or(v.RetryAfter, faultRetry))}
		}
	}
	if answered {
		r.note(ctx, stored)
		return nil
	}
	return r.relist(ctx, wanted)
}

// checkClusterID returns a verdict if the Tailscale Services that name this cluster's ID as an owner may belong to another
// cluster with the same ID.
func (r *registrar) checkClusterID(page *ledger.Page) error {
	for uid, restore := range page.Restores {
		if restore.ClusterID == r.Fleets.ClusterID && !restore.Ended {
			return verdict.Stall(meta.ReasonInUseElsewhere, "this cluster was restored from one with the same --cluster-id, which may still run, "+
				"so no Tailscale Service is changed; give this cluster another ID, or if the other is gone for good, run `%s`",
				r.Fleets.Ledger.Command(ledger.TakeOverFrom, uid, r.tailnet)).Retry(owned.ObstacleRetry)
		}
	}
	return nil
}

// holdTailnet sets or removes the finalizer that keeps a Tailnet while its credentials may be needed to release a
// Tailscale Service.
func (r *registrar) holdTailnet(ctx context.Context, hold bool) error {
	obj, err := kube.Find[proxyv1alpha1.Tailnet](ctx, r.Client, "", r.tailnet)
	if obj == nil || (hold && deleting(obj)) { // It can take no new finalizer, but its own finalizer waits for its TailscaleServices.
		return err
	}
	return r.Client.SetFinalizer(ctx, obj, haingressv1alpha1.Finalizer, hold)
}

// interval returns how often to list. With no claimants, a list only looks for Tailscale Services that were left behind.
func (r *registrar) interval(wanted *ingressgroup.Demand) time.Duration {
	if len(wanted.Claimants) == 0 {
		return r.SweepInterval
	}
	return min(listInterval, r.SweepInterval)
}

func (r *registrar) relist(ctx context.Context, wanted *ingressgroup.Demand) error {
	r.listed = time.Time{}
	services, err := r.api.Services(ctx)
	// An empty list may be a fault. Acting on it would withdraw every Tailscale Service and overwrite its other owners.
	if known := wanted.AnyRegistered(); err == nil && len(services) == 0 && known != "" {
		err = r.api.ConfirmGone(ctx, known)
	}
	if err != nil {
		return err
	}
	r.listed = time.Now()
	r.note(ctx, services)
	return nil
}

func (r *registrar) note(ctx context.Context, services ingressgroup.Services) {
	r.services = services
	for _, group := range r.certificates.NoteServices(ctx, r.tailnet, services) {
		r.groupTrigger.Enqueue(types.NamespacedName{Name: group})
		r.apiServerTrigger.Enqueue(types.NamespacedName{Name: group})
	}
}

// due returns the writes that the last list calls for, except those that have failed and are not due for a retry.
func (r *registrar) due(wanted *ingressgroup.Demand) []ingressgroup.Write {
	writes := wanted.Writes(r.services, time.Now())
	waiting := map[proxyconfig.ServiceName]failure{}
	writes = slices.DeleteFunc(writes, func(w ingressgroup.Write) bool {
		failed, ok := r.failures[w.Claim.Name]
		if !ok || !reflect.DeepEqual(failed.attempted, w.Claim) {
			return false
		}
		waiting[w.Claim.Name] = failed
		return time.Now().Before(failed.retryAt)
	})
	r.failures = waiting
	return writes
}
