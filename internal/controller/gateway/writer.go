// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"context"
	"maps"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// partsPerSecond lets single changes through at once, and makes those of a burst share their writes.
const partsPerSecond = 2 * routetable.Parts

// writer translates, stores the table of each group with routers, and posts the statuses. It has one key, because a
// route can be on the Gateways of several groups.
type writer struct {
	*Controllers
	inbox       inbox
	board       *board
	translation *translation
	groups      map[string]*routers
	writes      *rate.Limiter
	// passes counts those that have had up-to-date tables. unfinished is set if the last one has to be repeated.
	passes     int
	unfinished bool
	// unconfirmed has the AccessPolicies that are enforced as soon as the routers have loaded them.
	unconfirmed map[gateway.Key]pendingPolicy
}

type pendingPolicy struct {
	status *gateway.Status
	// pass is the first whose tables had the policy.
	pass int
}

func newWriter(c *Controllers, in inputs, statuses *board) *writer {
	return &writer{
		Controllers: c, board: statuses, translation: &translation{inputs: in, live: c.Client.Live, ahead: policiesAhead{}},
		writes: rate.NewLimiter(partsPerSecond, 2*partsPerSecond), unconfirmed: map[gateway.Key]pendingPolicy{},
	}
}

func (w *writer) setup(mgr ctrl.Manager) error {
	pass, err := pause.Guard(mgr, nil, nil, w.reconcile)
	if err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(mgr).
		Named("route-table-writer").
		WithOptions(reconciler.Options()).
		Watches(&proxyv1alpha1.ProxyGroup{}, w.inbox.noteRouters(func(group client.Object) bool { return group.(*proxyv1alpha1.ProxyGroup).Spec.Router != nil })).
		Watches(&corev1.Pod{}, w.inbox.noteRouters(func(pod client.Object) bool { return workload.HasRouter(&pod.(*corev1.Pod).Spec) })).
		Watches(&corev1.Secret{}, w.inbox.noteRouters(workload.IsForRouters)).
		Watches(&corev1.ConfigMap{}, w.inbox.noteRouters(workload.IsForRouters))
	for _, in := range w.translation.inputs {
		b.WatchesRawSource(in.events(w.inbox.noteObjects(in)))
		if in.crd != nil {
			b.WatchesRawSource(in.crd.OnChange(w.inbox.noteKinds))
		}
	}
	return b.Complete(pass)
}

func (w *writer) reconcile(ctx context.Context, _ ctrl.Request) (verdict.Verdict, error) {
	if w.writes.Tokens() < 1 {
		return verdict.RetryIn(reconciler.UntilAllowed(w.writes)), nil
	}
	t, news := w.translation, w.inbox.take()
	t.begin(ctx)
	if news.kinds {
		t.Translator = nil
	}
	if t.Translator == nil {
		if err := w.restart(ctx); err != nil {
			return verdict.Verdict{}, err
		}
	} else {
		t.invalidate(news.objects)
	}
	if !t.outdated && !news.routers && !w.unfinished {
		return verdict.RetryIn(t.endMoves(w.answers)), nil
	}

	w.unfinished = true
	if err := kube.FirstError(t.update(ctx), w.findRouters(ctx)); err != nil {
		return verdict.Verdict{}, err
	}
	w.passes++
	var steps reconciler.Steps
	for name, group := range w.groups {
		written, err := group.store(ctx, t.tables[name], w.passes)
		w.writes.ReserveN(time.Now(), written)
		steps.Note(0, err)
	}
	w.post(t.Statuses(w.confirm))
	w.unfinished = steps.Err() != nil
	steps.Note(t.endMoves(w.answers), nil)
	return steps.End(verdict.Verdict{})
}

// restart makes a Translator that reads everything anew.
func (w *writer) restart(ctx context.Context) error {
	t := w.translation
	if err := t.inputs.checkCached(w.Client.RESTMapper()); err != nil {
		return verdict.Wait(meta.ReasonConfigPending, "%v", err).Retry(time.Second)
	}
	if err := w.findRouters(ctx); err != nil {
		return err
	}
	held := map[string]int{}
	t.leaving = map[gateway.Key][]string{}
	for name, group := range w.groups {
		sizes, err := group.table.sizes(ctx)
		if err != nil {
			return err
		}
		maps.Copy(held, sizes)
		// Any Gateway in a table may be in the middle of a move.
		for entry := range sizes {
			if key := gateway.ParseKey(entry); key.Kind == gateway.KindGateway {
				t.leaving[key] = append(t.leaving[key], name)
			}
		}
	}

	t.failed = map[gateway.Key]error{}
	translator := gateway.NewTranslator(gateway.Settings{Options: w.Intent, ProxyNamespace: w.Fleets.Namespace}, t, held)
	for _, err := range t.failed {
		return err
	}
	t.Translator, t.outdated = translator, true
	return nil
}

// findRouters observes each group that runs routers. Any other gets no table, which would have private keys.
func (w *writer) findRouters(ctx context.Context) error {
	var list proxyv1alpha1.ProxyGroupList
	if err := w.Client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	groups := map[string]*routers{}
	for i := range list.Items {
		group := &list.Items[i]
		if validation.CheckRouterRef(group.Name, group) != nil {
			continue
		}
		if groups[group.Name] = w.groups[group.Name]; groups[group.Name] == nil {
			groups[group.Name] = newRouters(w.Controllers, group.Name)
		}
		if err := groups[group.Name].observe(ctx); err != nil {
			return err
		}
	}
	w.groups = groups
	return nil
}

func (w *writer) answers(key gateway.Key) bool {
	status, _ := w.board.read(key)
	return status != nil && status.Programmed()
}

// confirm is a gateway.Confirmation.
func (w *writer) confirm(group string, key gateway.Key, entry routetable.Digest) error {
	if w.groups[group] == nil {
		return verdict.Wait(meta.ReasonConfigPending, "waiting for ProxyGroup %q to run routers", group)
	}
	return w.groups[group].checkGateway(key, entry)
}

// post passes statuses to the reporters. It lets an AccessPolicy say that it is enforced only once every router has it.
func (w *writer) post(statuses map[gateway.Key]*gateway.Status) {
	for key, status := range statuses {
		delete(w.unconfirmed, key)
		if key.Kind == gateway.KindAccessPolicy && status != nil && status.Verdict.IsReady() {
			w.unconfirmed[key] = pendingPolicy{status, w.passes}
		}
	}
	for key, policy := range w.unconfirmed {
		if err := w.checkLoaded(policy); err != nil {
			waiting := *policy.status
			waiting.Verdict = verdict.Of(err)
			statuses[key] = &waiting
		} else {
			statuses[key] = policy.status
			delete(w.unconfirmed, key)
		}
	}
	if len(w.unconfirmed) == 0 {
		for _, group := range w.groups {
			clear(group.lastCurrent)
		}
	}
	w.board.post(statuses)
}

func (w *writer) checkLoaded(policy pendingPolicy) error {
	for _, ancestor := range policy.status.Parents {
		key := gateway.Key{Kind: gateway.KindGateway, Namespace: string(*ancestor.Ref.Namespace), Name: string(ancestor.Ref.Name)}
		for _, name := range append([]string{w.translation.groups[key]}, w.translation.leaving[key]...) {
			if group := w.groups[name]; group != nil {
				if err := group.checkTable(policy.pass); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
