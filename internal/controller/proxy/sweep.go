// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/uninstallrequest"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

const (
	// recordingLag is longer than it takes for a new key or device to be on record.
	recordingLag = 5 * time.Second
	// followUp is how soon to sweep again when one sweep has prepared the next, and how far apart requested sweeps are.
	followUp = time.Second
)

// Sweeper compares each tailnet with what the cluster has recorded, since the admin console cannot be watched. Its key
// is the tailnet's name. It deletes only what a list shows and a record proves to be ours, so a list that fails or is
// empty deletes nothing.
type Sweeper struct {
	Client    owned.Client
	Fleets    *fleet.Engine
	Tailnets  *tailnet.Registry
	Egress    *EgressGroups
	Uninstall uninstallrequest.Watcher
	Interval  time.Duration
	// ReclaimAfter is how long a device must have been offline to lose a name that we need. Zero means for ever.
	ReclaimAfter time.Duration

	// unrecorded times the keys that no replica holds.
	unrecorded reconciler.GraceTimer[tailnetKey]
	// limiters holds a *rate.Limiter for each tailnet.
	limiters sync.Map
}

type tailnetKey struct{ tailnet, id string }

// sweep is one pass's picture of a tailnet.
type sweep struct {
	*Sweeper
	*fleet.Survey
	tailnet string
	api     *tailnet.Client
	began   time.Time
	page    *ledger.Page
	// services lists the Tailscale Services, once at most. It returns nil on a control plane that has none.
	services func() (map[proxyconfig.ServiceName]tailnet.Service, error)

	findings fleet.Findings
	// retry is when the pass wants the next one, if that is before the interval.
	retry time.Duration
}

// SetupWithManager registers the controller.
func (s *Sweeper) SetupWithManager(mgr ctrl.Manager) error {
	pass, err := pause.Guard(mgr, nil, nil, s.reconcile)
	if err != nil {
		return err
	}
	if err := s.setupLedger(mgr); err != nil {
		return err
	}
	own := &reconciler.Trigger{}
	own.Enqueue(types.NamespacedName{})
	using := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, secret client.Object) []ctrl.Request {
		return tailnetRequests(s.Tailnets.Using(ctx, client.ObjectKeyFromObject(secret)))
	})
	inLedger := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []ctrl.Request {
		return tailnetRequests(s.Fleets.Ledger.Tailnets(ctx))
	})
	// Every tailnet is swept at start-up as it is.
	afterStart := predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList }}
	adminActed := predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return s.Uninstall.Is(e.Object) },
		UpdateFunc: func(e event.UpdateEvent) bool {
			return s.Fleets.Ledger.Is(e.ObjectNew) && ledger.HasNewConsent(e.ObjectOld, e.ObjectNew)
		},
		DeleteFunc: func(event.DeleteEvent) bool { return false },
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("sweep").
		WithOptions(reconciler.Options()).
		For(&proxyv1alpha1.Tailnet{}, builder.WithPredicates(kube.SpecOrFinalizersChanged)).
		Watches(&corev1.Secret{}, using, builder.WithPredicates(afterStart)).
		Watches(&corev1.ConfigMap{}, inLedger, builder.WithPredicates(adminActed)).
		WatchesRawSource(own).
		WatchesRawSource(s.Fleets.SweepRequests()).
		Complete(pass)
}

func tailnetRequests(names []string) []ctrl.Request {
	requests := make([]ctrl.Request, len(names))
	for i, name := range names {
		requests[i].Name = name
	}
	return requests
}

// reconcile sweeps one tailnet. It returns a failure as its verdict, without backoff, because the next sweep is due after
// the interval in any case. The objects that the failure affects report it in their own status.
func (s *Sweeper) reconcile(ctx context.Context, req ctrl.Request) (verdict.Verdict, error) {
	stored, _ := s.limiters.LoadOrStore(req.Name, rate.NewLimiter(rate.Every(min(followUp, s.Interval)), 2))
	limiter := stored.(*rate.Limiter)
	if !limiter.Allow() {
		return verdict.RetryIn(reconciler.UntilAllowed(limiter)), nil
	}
	pass := &sweep{Sweeper: s, tailnet: req.Name, began: time.Now(), findings: fleet.Findings{}}
	v := verdict.OK(meta.ReasonServing, "the tailnet has been compared with the cluster")
	err := pass.run(ctx)
	if err != nil {
		v = verdict.Of(err)
		v.Message = "could not finish the sweep: " + err.Error() // That has the errors of all steps.
	}
	switch {
	case v.Reason == meta.ReasonTailnetNotFound:
		s.limiters.Delete(req.Name)
		s.Egress.postAbsences(ctx, req.Name, nil)
		return verdict.Verdict{}, s.forgetDevices(ctx, req.Name)
	case kube.IsStale(err):
		pass.again(followUp)
	}
	v.RetryAfter = verdict.Sooner(wait.Jitter(s.Interval, 0.1), pass.retry)
	return v, nil
}

func (s *sweep) again(after time.Duration) { s.retry = verdict.Sooner(s.retry, after) }

func (s *sweep) run(ctx context.Context) error {
	if err := s.look(ctx); err != nil {
		s.Fleets.PostFailure(s.tailnet, err)
		return err
	}
	inDoubt, err := s.replaceLostDevices(ctx)
	s.judgeRestores()
	if !inDoubt && s.Refusal == nil {
		err = errors.Join(err, s.revokeOrphanKeys(ctx), s.deleteOrphanDevices(ctx), s.reclaimNames(ctx), s.findMissingTargets(ctx))
	}
	// The ledger comes first, because what a finding tells an admin to annotate has to exist.
	err = errors.Join(err, s.page.Save(ctx), s.Refusal)
	s.Fleets.PostFindings(s.tailnet, s.findings)
	return err
}

func (s *sweep) look(ctx context.Context) (err error) {
	if s.api, err = s.Tailnets.Client(ctx, s.tailnet); err != nil {
		return err
	}
	s.services = sync.OnceValues(func() (map[proxyconfig.ServiceName]tailnet.Service, error) {
		listed, err := s.api.Services(ctx)
		if err != nil && verdict.Of(err).Reason == meta.ReasonServicesUnsupported {
			return nil, nil
		}
		return listed, err
	})
	// The ledger is read before the replicas, so that it has no device which is too new for them to show.
	if s.page, err = s.Fleets.Ledger.Open(ctx, s.tailnet); err != nil {
		return err
	}
	s.Survey, err = s.Fleets.Survey(ctx, s.tailnet, s.api)
	return err
}

// replaceLostDevices starts a replica afresh if its device was deleted or has expired. It reports whether any is held
// back, because the admin API is not to be believed.
func (s *sweep) replaceLostDevices(ctx context.Context) (inDoubt bool, err error) {
	var mu sync.Mutex
	err = kube.All(s.Identities, func(held fleet.Identity) error {
		waits, err := s.Fleets.GiveUp(ctx, s.api, held, s.page.Gives(ledger.ReplaceMissingDevices, held.Home()))
		if waits {
			mu.Lock()
			defer mu.Unlock()
			inDoubt = true
			s.findings.Add(held, s.Fleets.Explain(held, s.Survey, s.api))
		}
		return err
	})
	for _, held := range s.Identities {
		if s.page.Gives(ledger.ReplaceMissingDevices, held.Home()) {
			s.again(followUp)
			if err == nil {
				s.page.Spend(ledger.ReplaceMissingDevices)
			}
			break
		}
	}
	return inDoubt, err
}

// revokeOrphanKeys revokes the keys that we minted and no replica holds.
func (s *sweep) revokeOrphanKeys(ctx context.Context) error {
	keys, err := s.api.UsableKeys(ctx)
	if err != nil {
		return err
	}
	identities, err := s.Fleets.Identities(ctx)
	if err != nil {
		return err
	}
	for _, held := range identities {
		delete(keys, held.KeyID)
	}
	maps.DeleteFunc(keys, func(_, description string) bool {
		return !s.Fleets.Minted(description) || s.page.SharesClusterID(s.Fleets.ClusterID)
	})
	s.unrecorded.ForgetIf(func(key tailnetKey) bool { return key.tailnet == s.tailnet && keys[key.id] == "" })
	var errs []error
	for id, description := range keys {
		unrecorded := removal.Case{
			Kind: removal.AuthKey, Name: id + " (" + description + ")", Cause: removal.KeyUnrecorded,
			Since: s.unrecorded.Since(tailnetKey{s.tailnet, id}), Grace: recordingLag,
		}
		_, err := s.Fleets.Remover.Remove(ctx, s.page.Object(), unrecorded, func() error { return s.api.RevokeKey(ctx, id) })
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
