// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"context"
	"maps"
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// unwanted returns what is known about a Service of this cluster's that no object keeps.
func (d demand) unwanted(name proxyconfig.ServiceName) removal.Case {
	entry := d.page.Services[name]
	c := removal.Case{Kind: removal.TailscaleService, Name: string(name), Owner: entry.Owner, Cause: entry.Cause, Since: entry.Since, Grace: d.grace}
	if ts := d.deleted[name]; ts != nil {
		c.Owner, c.Cause = describe(ts), removal.OwnerDeleted
	} else if c.Cause == "" {
		c.Cause = removal.OwnerMissing
	}
	return c
}

// noteUnwanted brings up to date what the ledger says about the Services that no object keeps. outage is why the last
// list is out of date. It returns when the grace of one of them ends.
func (r *registrar) noteUnwanted(ctx context.Context, wanted demand, outage error) (time.Duration, error) {
	entries := wanted.page.Services
	maps.DeleteFunc(entries, func(name proxyconfig.ServiceName, entry ledger.Service) bool {
		if wanted.kept[name] {
			// The entry about a change of hostname or tailnet is made just before the old claim is given up.
			holder := wanted.holders[name]
			return entry.Cause == removal.OwnerMissing || (holder != nil && actionable(holder) && r.tailnetOf(ctx, holder) == r.tailnet)
		}
		return outage == nil && !r.services[name].OwnedBy(wanted.cluster)
	})
	if outage != nil {
		// The deletion of an object that was never seen to be registered does not wait for a list.
		for name, ts := range wanted.deleted {
			if ts.Status.Clusters == 0 && !wanted.page.SharesClusterID(r.Fleets.ClusterID) {
				entries[name] = ledger.Service{Cause: removal.OwnerDeleted, Owner: describe(ts)}
			}
		}
		return 0, wanted.page.Save(ctx)
	}

	wanted.page.HasServed = wanted.page.HasServed || len(wanted.claims) > 0
	var retry time.Duration
	var begun []removal.Case
	for name, service := range r.services {
		if wanted.kept[name] || !service.OwnedBy(wanted.cluster) {
			continue
		}
		c := wanted.unwanted(name)
		if c.Cause == removal.OwnerMissing && c.Since.IsZero() {
			if !wanted.page.HasServed {
				continue
			}
			c.Since = time.Now().UTC().Truncate(time.Second)
			entries[name], begun = ledger.Service{Cause: c.Cause, Since: c.Since}, append(begun, c)
		}
		retry = verdict.Sooner(retry, removal.Decide(c, time.Now()).RetryAfter)
	}
	if err := wanted.page.Save(ctx); err != nil {
		return 0, err
	}
	for _, c := range begun {
		r.Fleets.Remover.Postpone(ctx, wanted.page.Object(), c)
	}
	return retry, nil
}
