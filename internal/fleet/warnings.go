// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"context"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// clashSuffix is what the control plane appends to a hostname that is taken.
var clashSuffix = regexp.MustCompile(`-\d+$`)

// Warnings returns what is amiss with replicas that may nevertheless work.
func (e *Engine) Warnings(ctx context.Context, fleet *Fleet, role workload.Role) verdict.Warnings {
	var warnings verdict.Warnings
	if fleet.Plan != nil && fleet.Plan.CannotDrain() {
		warnings.Add(meta.ReasonSettingIgnored, "the pre-stop hook is off, so a rollout may drop connections: "+
			"the ProxyClass sets TS_LOCAL_ADDR_PORT or turns the health check off")
	}
	for _, r := range fleet.Replicas {
		if r.Pod != nil && proxyclass.OlderThan(proxyImage(r.Pod), role.OldestRelease()) {
			v := tooOld(proxyImage(r.Pod), role.OldestRelease())
			warnings.Add(v.Reason, "%s", v.Message)
		}
		got, asked := r.Report.Hostname(), r.daemon.Hostname
		if !r.Up() || got == asked || clashSuffix.ReplaceAllString(got, "") != asked {
			continue
		}
		holder := "another device or Service on the tailnet"
		if owner, found := e.Holder(ctx, asked); found {
			holder = owner.Describe()
		}
		warnings.Add(meta.ReasonHostnameTaken, "the hostname %q was taken by %s, so this device is %s; choose another hostname",
			asked, holder, r.Report.FQDN)
	}
	return slices.Compact(warnings)
}

// Holder returns the owner of the device in this cluster that has a hostname, if there is one.
func (e *Engine) Holder(ctx context.Context, hostname string) (workload.Owner, bool) {
	var states corev1.SecretList
	err := e.client.List(ctx, &states, client.InNamespace(e.Namespace), client.MatchingFields{hostnameIndex: hostname})
	if err != nil || len(states.Items) == 0 {
		return workload.Owner{}, false
	}
	return workload.OwnerOf(&states.Items[0])
}
