// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package sweep

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// setupLedger registers the controller that adds each device to the ledger once it has joined the tailnet. Only the
// sweep removes devices from the ledger, because that takes a list of the tailnet.
func (s *Sweeper) setupLedger(mgr ctrl.Manager) error {
	limiter := reconciler.RebuildLimiter{Unhurried: true}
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
			return verdict.Verdict{}, nil // The sweep hits the same error, and logs it.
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

// forgetDevices removes the ledger's entries for a Tailnet that does not exist. A new Tailnet with the same name may be
// for another tailnet.
func (s *Sweeper) forgetDevices(ctx context.Context, tailnetName string) error {
	page, err := s.Fleets.Ledger.Open(ctx, tailnetName)
	if err != nil {
		return nil // The sweep of the default tailnet hits the same error, and logs it.
	}
	clear(page.Devices)
	clear(page.Services)
	page.HasServed = false
	return page.Save(ctx)
}
