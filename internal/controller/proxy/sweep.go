// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// orphanGrace is how long a key or a device must have been seen with no replica, which is longer than it takes to record one.
const orphanGrace = 5 * time.Second

// Sweeper compares each tailnet with what the cluster has recorded, since the admin console cannot be watched. Its key
// is the tailnet's name. It deletes only what a list shows and a record proves to be ours, so a list that fails or is
// empty deletes nothing.
type Sweeper struct {
	Client   kube.Client
	Fleets   *fleet.Engine
	Tailnets *tailnet.Registry
	Egress   *EgressGroups
	// Namespace is the operator's own.
	Namespace string
	Interval  time.Duration
	// ReclaimAfter is how long a device must have been offline to lose a name that we need. Zero means for ever.
	ReclaimAfter time.Duration

	orphans kube.Linger[string]
	// freed holds the freedName of each orphan that was deleted, until its successor has been given the name.
	freed sync.Map
}

// sweep is one pass's picture of a tailnet.
type sweep struct {
	*Sweeper
	tailnet string
	api     *tailnet.Client
	began   time.Time
	// holdings are from before devices, so that a device which has only just joined is not missed there.
	holdings []fleet.Holding
	devices  []tailnet.Device
	// held has the device of every replica, since two Tailnets may lead to one tailnet.
	held sets.Set[string]
	// services lists the Tailscale Services, once at most. It returns nil on a control plane that has none.
	services func() (map[proxyconfig.ServiceName]tailnet.Service, error)
}

// SetupWithManager registers the controller.
func (s *Sweeper) SetupWithManager(mgr ctrl.Manager) error {
	pass, err := kube.UnlessRival(mgr, nil, nil, s.reconcile)
	if err != nil {
		return err
	}
	if err := s.setupLedger(mgr); err != nil {
		return err
	}
	own := &kube.Bell{}
	own.Ring(types.NamespacedName{})
	return ctrl.NewControllerManagedBy(mgr).
		Named("sweep").
		WithOptions(kube.ControllerOptions()).
		For(&proxyv1alpha1.Tailnet{}, builder.WithPredicates(kube.SpecOrFinalizersChanged)).
		WatchesRawSource(own).
		Complete(pass)
}

// reconcile keeps to the interval whatever happens. A fault of the tailnet shows on the objects that it holds up.
func (s *Sweeper) reconcile(ctx context.Context, req ctrl.Request) error {
	err := s.sweep(ctx, req.Name)
	switch reason := verdict.Of(err).Reason; {
	case reason == meta.ReasonTailnetNotFound:
		s.Egress.postAbsences(ctx, req.Name, nil)
		// A later Tailnet of this name may lead to a control plane on which the same IDs are other devices.
		if book, err := openLedger(ctx, s.Client, s.Namespace, req.Name); err == nil {
			return book.write(ctx, nil)
		}
		return nil
	case err != nil && reason != meta.ReasonCredentialsMissing && reason != meta.ReasonConfigPending && !kube.IsStale(err):
		log.FromContext(ctx).Info("Could not finish the sweep", "tailnet", req.Name, "error", err.Error())
	}
	return verdict.OK(meta.ReasonServing, "swept").Retry(wait.Jitter(s.Interval, 0.1))
}

func (s *Sweeper) sweep(ctx context.Context, name string) (err error) {
	pass := sweep{Sweeper: s, tailnet: name, began: time.Now(), held: sets.New[string]()}
	if pass.api, err = s.Tailnets.Client(ctx, name); err != nil {
		return err
	}
	everywhere, err := s.Fleets.Holdings(ctx)
	if err != nil {
		return err
	}
	for _, holding := range everywhere {
		if pass.held.Insert(holding.DeviceID); holding.Tailnet == name {
			pass.holdings = append(pass.holdings, holding)
		}
	}
	pass.services = sync.OnceValues(func() (map[proxyconfig.ServiceName]tailnet.Service, error) {
		listed, err := pass.api.Services(ctx)
		if err != nil && verdict.Of(err).Reason == meta.ReasonServicesUnsupported {
			return nil, nil
		}
		return listed, err
	})
	if pass.devices, err = pass.api.Devices(ctx); err != nil {
		return err
	}
	return errors.Join(
		pass.replaceLostDevices(ctx),
		pass.revokeOrphanKeys(ctx),
		pass.deleteOrphanDevices(ctx),
		pass.reclaimNames(ctx),
		pass.findMissingTargets(ctx),
	)
}

// replaceLostDevices starts a replica afresh if its device was deleted or has expired. The list only raises the
// suspicion, which a look at the device itself has to confirm.
func (s sweep) replaceLostDevices(ctx context.Context) error {
	valid := sets.New("")
	for _, device := range s.devices {
		if !device.Expired {
			valid.Insert(device.ID)
		}
	}
	suspects := slices.DeleteFunc(slices.Clone(s.holdings), func(held fleet.Holding) bool { return valid.Has(held.DeviceID) })
	return cmp.Or(kube.Each(suspects, func(held fleet.Holding) error {
		if stillValid, err := s.api.DeviceIsValid(ctx, held.DeviceID); stillValid || err != nil {
			return err
		}
		log.FromContext(ctx).Info("Replacing a device that is gone from the tailnet", "hostname", held.Hostname, "device", held.DeviceID)
		return s.Fleets.Disown(ctx, held)
	})...)
}

// revokeOrphanKeys revokes the keys that we minted and no replica holds.
func (s sweep) revokeOrphanKeys(ctx context.Context) error {
	keys, err := s.api.UsableKeys(ctx)
	if err != nil {
		return err
	}
	holdings, err := s.Fleets.Holdings(ctx)
	if err != nil {
		return err
	}
	for _, held := range holdings {
		delete(keys, held.KeyID)
	}
	maps.DeleteFunc(keys, func(_, description string) bool { return !s.Fleets.Minted(description) })
	return cmp.Or(kube.Each(s.overdue("key", slices.Collect(maps.Keys(keys))), func(id string) error {
		log.FromContext(ctx).Info("Revoking an auth key that no replica holds", "description", keys[id])
		return s.api.RevokeKey(ctx, id)
	})...)
}

// deleteOrphanDevices deletes the devices in the ledger whose replica has lost both of its Secrets, and brings the
// ledger up to date.
func (s sweep) deleteOrphanDevices(ctx context.Context) error {
	book, err := openLedger(ctx, s.Client, s.Namespace, s.tailnet)
	if err != nil {
		return err
	}
	next, offline := sets.New[string](), map[string]tailnet.Device{}
	for _, holding := range s.holdings {
		next.Insert(holding.DeviceID)
	}
	next.Delete("")
	for _, device := range s.devices {
		if !book.devices.Has(device.ID) || s.held.Has(device.ID) {
			continue
		}
		// One that is online is still run by someone, as after a change of --proxy-namespace.
		if next.Insert(device.ID); !device.OfflineSince.IsZero() {
			offline[device.ID] = device
		}
	}
	err = cmp.Or(kube.Each(s.overdue("device", slices.Collect(maps.Keys(offline))), func(id string) error {
		log.FromContext(ctx).Info("Deleting a device whose replica is gone", "device", id)
		s.freed.Store(freedName{s.tailnet, offline[id].Hostname}, true)
		return s.api.DeleteDevice(ctx, id)
	})...)

	// A device leaves the ledger once a list is without it, which an empty list does not prove.
	if len(s.devices) == 0 {
		next = next.Union(book.devices)
	}
	return cmp.Or(book.write(ctx, next), err)
}

// overdue returns those of a kind of orphan that have been so for long enough.
func (s sweep) overdue(kind string, ids []string) []string {
	prefix := s.tailnet + "/" + kind + "/"
	s.orphans.ForgetIf(func(key string) bool {
		id, ofKind := strings.CutPrefix(key, prefix)
		return ofKind && !slices.Contains(ids, id)
	})
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return s.orphans.Left(prefix+id, orphanGrace) > 0 })
}
