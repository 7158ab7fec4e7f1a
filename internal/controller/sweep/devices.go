// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package sweep

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
)

// replaceLostDevices makes a replica log in as a new device if its device was deleted or has expired. inDoubt is set if it
// held back for any replica, because the admin API's answer may be wrong.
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

// deleteOrphanDevices deletes the devices in the ledger that no replica has used for the grace period, and updates
// the ledger.
func (s *sweep) deleteOrphanDevices(ctx context.Context) error {
	listed := map[string]bool{}
	var errs []error
	for i := range s.Devices {
		listed[s.Devices[i].ID] = true
		if _, ours := s.page.Devices[s.Devices[i].ID]; ours && !s.Held.Has(s.Devices[i].ID) {
			errs = append(errs, s.deleteOrphan(ctx, &s.Devices[i]))
		}
	}
	// A device leaves the ledger once it is no longer listed. An empty list may be a fault, and does not count.
	maps.DeleteFunc(s.page.Devices, func(id string, _ ledger.Device) bool { return len(listed) > 0 && !listed[id] && !s.Held.Has(id) })
	for _, held := range s.Identities {
		if held.DeviceID != "" && held.RestoredFrom == nil {
			s.page.Devices[held.DeviceID] = ledger.Device{Machine: ledger.Fingerprint(held.MachineKey)}
		}
	}
	return kube.FirstError(errs...)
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
		s.again(followUp) // A newer device may be waiting for its hostname.
	} else if d.Action == removal.Remove {
		s.again(owned.ObstacleRetry)
	}
	return err
}
