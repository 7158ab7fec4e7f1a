// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// Warnings returns what is amiss with replicas that may nevertheless work.
func (e *Engine) Warnings(ctx context.Context, fleet *Observed, role workload.Role) verdict.Warnings {
	var warnings verdict.Warnings
	if fleet.Plan != nil {
		warnings = fleet.Plan.Warnings()
	}
	for _, stray := range fleet.strays {
		warnings.Add(meta.ReasonSecretIgnored, "%s has the labels of this object's proxies and is not one of their Secrets, so it is ignored; "+
			"if it is a backup, keep it outside this namespace, where proxies can read it", e.client.Describe(stray))
	}
	for _, r := range fleet.Replicas {
		if r.Pod != nil && proxyclass.OlderThan(proxyImage(r.Pod), role.OldestRelease()) {
			v := tooOld(proxyImage(r.Pod), role.OldestRelease())
			warnings.Add(v.Reason, "%s", v.Message)
		}
		got, asked := r.Report.Hostname(), r.daemon.Hostname
		if !r.Up() || !IsSuffixed(got, asked) {
			continue
		}
		holder, fix := "another device or Service on the tailnet", "choose another hostname, or see --reclaim-offline-after if that device is dead"
		if owners, _ := e.ownersOfSecrets(ctx, client.MatchingFields{fqdnIndex: asked + "." + r.Report.Domain()}); len(owners) > 0 {
			holder, fix = owners[0].Describe(), "choose another hostname"
		}
		warnings.Add(meta.ReasonHostnameTaken, "the hostname %q was taken by %s, so this device is %s; %s", asked, holder, r.Report.FQDN, fix)
	}
	return slices.Compact(warnings)
}
