// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"errors"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// setupLedger registers the controller that enters each device in the ledger as soon as it has joined. Only the sweep,
// which has a list of the tailnet, takes one out.
func (s *Sweeper) setupLedger(mgr ctrl.Manager) error {
	var limiter reconciler.RebuildLimiter
	pass, err := pause.Guard(mgr, nil, nil, func(ctx context.Context, req ctrl.Request) (verdict.Verdict, error) {
		delay := limiter.Delay(req.Name)
		if delay > 0 {
			return verdict.RetryIn(delay), nil
		}
		joined, err := s.Fleets.RecordedDevices(ctx, req.Name)
		limiter.Resize(req.Name, len(joined))
		if len(joined) == 0 {
			return verdict.Verdict{}, err
		}
		page, err := s.Fleets.Ledger.Open(ctx, req.Name)
		if err != nil {
			return verdict.Verdict{}, nil // The sweep reports it.
		}
		for id, machineKey := range joined {
			page.Devices[id] = ledger.Device{Machine: ledger.Fingerprint(machineKey)}
		}
		return verdict.Verdict{}, page.Save(ctx)
	})
	if err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(mgr).Named("device-ledger").WithOptions(reconciler.Options())
	return s.Fleets.WatchRecords(b, func(tailnet string) ctrl.Request {
		return ctrl.Request{NamespacedName: types.NamespacedName{Name: tailnet}}
	}).Complete(pass)
}

// forgetDevices empties the page of a Tailnet that does not exist. A later one of its name may lead elsewhere.
func (s *Sweeper) forgetDevices(ctx context.Context, tailnetName string) error {
	page, err := s.Fleets.Ledger.Open(ctx, tailnetName)
	if err != nil {
		return nil // The sweep of the operator's own tailnet reports it.
	}
	clear(page.Devices)
	clear(page.Services)
	page.HasServed = false
	return page.Save(ctx)
}

// deleteOrphanDevices deletes the devices in the ledger that no replica has held for the grace, and brings the ledger
// up to date.
func (s *sweep) deleteOrphanDevices(ctx context.Context) error {
	listed := map[string]bool{}
	var errs []error
	for i := range s.Devices {
		listed[s.Devices[i].ID] = true
		if _, ours := s.page.Devices[s.Devices[i].ID]; ours && !s.Held.Has(s.Devices[i].ID) {
			errs = append(errs, s.deleteOrphan(ctx, &s.Devices[i]))
		}
	}
	// A device leaves the ledger once a list is without it, which an empty list does not prove.
	maps.DeleteFunc(s.page.Devices, func(id string, _ ledger.Device) bool { return len(listed) > 0 && !listed[id] && !s.Held.Has(id) })
	for _, held := range s.Identities {
		if held.DeviceID != "" && held.RestoredFrom == nil {
			s.page.Devices[held.DeviceID] = ledger.Device{Machine: ledger.Fingerprint(held.MachineKey)}
		}
	}
	return errors.Join(errs...)
}

// orphanCase returns what is known about a device that is in the ledger and has no replica.
func (s *sweep) orphanCase(ctx context.Context, device *tailnet.Device) removal.Case {
	entry := s.page.Devices[device.ID]
	c := removal.Case{
		Kind: removal.Device, Name: device.Describe(), Cause: removal.SecretsLost, Since: entry.LostSince, Grace: max(s.Fleets.OrphanGrace, recordingLag),
		Match: removal.Compare(entry.Machine, ledger.Fingerprint(device.MachineKey)), Online: device.Online(),
	}
	if s.Uninstall.Requested(ctx) {
		c.Grace = recordingLag
	}
	return c
}

func (s *sweep) deleteOrphan(ctx context.Context, device *tailnet.Device) error {
	entry, orphan := s.page.Devices[device.ID], s.orphanCase(ctx, device)
	switch {
	case orphan.Online:
		entry.LostSince = time.Time{}
	case orphan.Since.IsZero() && orphan.Match == removal.Same:
		entry.LostSince = time.Now().UTC().Truncate(time.Second)
		orphan.Since = entry.LostSince
		s.Fleets.Remover.Postpone(ctx, s.page.Object(), orphan)
	}
	s.page.Devices[device.ID] = entry
	d, err := s.Fleets.Remover.Remove(ctx, s.page.Object(), orphan, func() error { return s.api.DeleteDevice(ctx, device.ID) })
	s.again(d.RetryAfter)
	if d.Action != removal.Wait && err == nil {
		delete(s.page.Devices, device.ID)
	}
	if d.Action == removal.Remove && err == nil {
		s.again(followUp) // A successor may be waiting for its name.
	} else if d.Action == removal.Remove {
		s.again(owned.ObstacleRetry)
	}
	return err
}
