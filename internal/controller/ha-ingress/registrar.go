// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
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
	// maxBatch bounds how long the first Service of a burst waits for the last.
	maxBatch = 200
	// batchGap lets work gather between batches, and paces two clusters that overwrite each other.
	batchGap = 100 * time.Millisecond
	// After freeBatches in a row they are batchInterval apart, so that a steady trickle shares its lists.
	freeBatches, batchInterval = 5, time.Second
	// faultRetry is when to repeat a call that failed for no reason that it gave.
	faultRetry = 2 * time.Second
)

// registrar makes one tailnet's Services match the cluster's TailscaleServices. It has one key, so its fields need no
// lock. The owner annotation says which are this cluster's, and the ledger why one of them is no longer wanted.
type registrar struct {
	*Controllers
	// tailnet is empty for the operator's own.
	tailnet string

	// api is the client that failures were had with.
	api *tailnet.Client
	// services is the last list, or nil before the first.
	services map[proxyconfig.ServiceName]tailnet.Service
	listed   time.Time
	failures map[proxyconfig.ServiceName]failure
	// created has the Services that this process has added to the tailnet, for as long as they are kept.
	created map[proxyconfig.ServiceName]bool
	limiter reconciler.RebuildLimiter
	batches *rate.Limiter
}

// failure keeps a write that failed from being repeated with every batch.
type failure struct {
	attempted tailnet.Claim
	verdict   verdict.Verdict
	retryAt   time.Time
}

func (r *registrar) reconcile(ctx context.Context) (verdict.Verdict, error) {
	if r.batches.Tokens() < 1 {
		return verdict.RetryIn(reconciler.UntilAllowed(r.batches)), nil
	}
	delay := r.limiter.Delay(r.tailnet)
	if delay > 0 {
		return verdict.RetryIn(delay), nil
	}
	wanted, err := r.demand(ctx)
	if err != nil {
		return verdict.Verdict{}, err
	}
	r.limiter.Resize(r.tailnet, len(wanted.all))
	maps.DeleteFunc(r.created, func(name proxyconfig.ServiceName, _ bool) bool { return !wanted.kept[name] })
	outage := r.sync(ctx, wanted)
	graceLeft, err := r.noteUnwanted(ctx, wanted, outage)
	if err != nil {
		return verdict.Verdict{}, err
	}
	r.post(wanted, outage)
	if len(wanted.all) == 0 && !r.ownsAny() && (outage == nil || r.services != nil) {
		if err := r.holdTailnet(ctx, false); err != nil {
			return verdict.Verdict{}, err
		}
	}
	if v := verdict.Of(outage); len(wanted.all) == 0 && v.State == verdict.Stalled && v.Reason != meta.ReasonWrongTailnet {
		// No object needs a Tailscale Service, so the credentials need not allow them, and there is nothing to retry.
		return verdict.OK(meta.ReasonValid, "no object needs a Tailscale Service, so this is ignored: %s", v.Message), nil
	}

	var steps reconciler.Steps
	steps.Note(graceLeft, nil)
	if outage == nil && len(r.due(wanted)) > 0 {
		steps.Note(batchGap, nil)
	}
	for failed := range maps.Values(r.failures) {
		steps.Note(max(time.Until(failed.retryAt), batchGap), nil)
	}
	steps.Note(max(time.Until(r.listed.Add(r.interval(wanted))), batchGap), nil)
	if outage != nil {
		return verdict.Verdict{}, outage
	}
	return steps.End(verdict.OK(meta.ReasonServing, "the Tailscale Services have been listed"))
}

// sync writes one batch, between a fresh list and another that shows its results. It makes no call if the last list
// is recent and shows nothing to do. It returns an error if it could not list.
func (r *registrar) sync(ctx context.Context, wanted demand) error {
	if err := r.checkClusterID(wanted.page); err != nil {
		return err
	}
	api, err := r.Fleets.Admin(ctx, r.tailnet)
	if err != nil {
		return err
	}
	if api != r.api {
		r.api, r.listed, r.failures = api, time.Time{}, map[proxyconfig.ServiceName]failure{}
	}
	if time.Since(r.listed) < r.interval(wanted) && len(r.due(wanted)) == 0 {
		return nil
	}
	if err := r.relist(ctx, wanted); err != nil {
		return err
	}

	batch := r.due(wanted)
	batch = batch[:min(len(batch), maxBatch)]
	if len(batch) == 0 {
		return nil
	}
	if err := r.holdTailnet(ctx, true); err != nil {
		return err
	}
	r.batches.Allow()
	errs := kube.Each(batch, func(w write) error {
		store := func() error { return api.WriteService(ctx, w.service) }
		if w.release == nil {
			return store()
		}
		_, err := r.Fleets.Remover.Remove(ctx, wanted.page.Object(), *w.release, store)
		return err
	})
	for i, w := range batch {
		if _, existed := r.services[w.claim.Name]; !existed {
			r.created[w.claim.Name] = true
		}
		before := r.failures[w.claim.Name]
		delete(r.failures, w.claim.Name)
		if errs[i] != nil {
			v := verdict.Of(errs[i])
			if v.Message != before.verdict.Message { // A Service that is being released may have no object to report this on.
				log.FromContext(ctx).Info("Could not write a Tailscale Service", "service", w.claim.Name, "error", v.Message)
			}
			r.failures[w.claim.Name] = failure{attempted: w.claim, verdict: v, retryAt: time.Now().Add(cmp.Or(v.RetryAfter, faultRetry))}
		}
	}
	return r.relist(ctx, wanted)
}

// checkClusterID returns a verdict if the Services that name this cluster as an owner may be another's.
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

func (r *registrar) ownerID() string { return tailnet.OwnerID(r.Fleets.ClusterID, r.tailnet) }

// ownsAny reports whether the last list has a Service of this cluster's.
func (r *registrar) ownsAny() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.services)), func(s tailnet.Service) bool { return s.OwnedBy(r.ownerID()) })
}

// holdTailnet keeps a Tailnet from being deleted while its credentials may be needed to release a Service.
func (r *registrar) holdTailnet(ctx context.Context, hold bool) error {
	obj, err := kube.Find[proxyv1alpha1.Tailnet](ctx, r.Client, "", r.tailnet)
	if obj == nil || (hold && deleting(obj)) { // It can take no new finalizer, but waits for its TailscaleServices.
		return err
	}
	return r.Client.SetFinalizer(ctx, obj, haingressv1alpha1.Finalizer, hold)
}

// interval returns how often to list. With nothing wanted, that only looks for what was left behind.
func (r *registrar) interval(wanted demand) time.Duration {
	if len(wanted.all) == 0 {
		return r.SweepInterval
	}
	return min(listInterval, r.SweepInterval)
}

func (r *registrar) relist(ctx context.Context, wanted demand) error {
	r.listed = time.Time{}
	services, err := r.api.Services(ctx)
	// Believed, a list that is wrongly empty would withdraw every Service, and write over its other owners.
	if known := wanted.anyRegistered(r.tailnet); err == nil && len(services) == 0 && known != "" {
		err = r.api.ConfirmGone(ctx, known)
	}
	if err == nil {
		r.services, r.listed = services, time.Now()
		r.publish(ctx, r.tailnet, services)
	}
	return err
}

// due returns the writes that the last list calls for, other than those that are waiting out a failure.
func (r *registrar) due(wanted demand) []write {
	writes := wanted.writes(r.services)
	waiting := map[proxyconfig.ServiceName]failure{}
	writes = slices.DeleteFunc(writes, func(w write) bool {
		failed, ok := r.failures[w.claim.Name]
		if !ok || !reflect.DeepEqual(failed.attempted, w.claim) {
			return false
		}
		waiting[w.claim.Name] = failed
		return time.Now().Before(failed.retryAt)
	})
	r.failures = waiting
	return writes
}

// post puts each object's registration in the result store, and queues whoever reads it.
func (r *registrar) post(wanted demand, outage error) {
	posts := map[types.NamespacedName]registration{}
	groups := map[types.NamespacedName]string{}
	for _, ts := range wanted.all {
		key := client.ObjectKeyFromObject(ts)
		groups[key] = ts.Spec.ProxyGroup
		if facts, ok := r.registrationOf(ts, wanted, outage); ok {
			// The registrar does the retrying, and a delay with jitter would pass for news.
			facts.version, facts.verdict.RetryAfter = versionOf(ts, &ts.Status), 0
			posts[key] = facts
		}
	}
	for _, key := range r.registrations.Post(r.tailnet, posts) {
		r.serviceTrigger.Enqueue(key)
		if group, exists := groups[key]; exists {
			r.groupTrigger.Enqueue(types.NamespacedName{Name: group})
		}
	}
}
