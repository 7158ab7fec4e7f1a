// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package containerboot

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// ExplainExit implements fleet.Diagnoser.
func (Proxy) ExplainExit(role workload.Role, r *fleet.Replica, exitCode int32) error {
	if proxyclass.OlderThan(image(r.Pod), role.OldestRelease()) {
		return tooOld(image(r.Pod), role.OldestRelease())
	}
	// A proxy that has logged in and cannot find its target exits without an error.
	if target := role.TargetFQDN(); target != "" && exitCode == 0 && r.Report.DeviceID != "" {
		return fleet.Unresolved(target)
	}
	return nil
}

// Warnings implements fleet.Diagnoser.
func (Proxy) Warnings(role workload.Role, seen *fleet.Observed) verdict.Warnings {
	var warnings verdict.Warnings
	if seen.Plan != nil {
		warnings = seen.Plan.Warnings()
	}
	for _, r := range seen.Replicas {
		if r.Pod != nil && proxyclass.OlderThan(image(r.Pod), role.OldestRelease()) {
			v := tooOld(image(r.Pod), role.OldestRelease())
			warnings.Add(v.Reason, "%s", v.Message)
		}
	}
	return warnings
}

func tooOld(image string, oldest proxyclass.Release) verdict.Verdict {
	return verdict.Stall(meta.ReasonProxyTooOld,
		"image %q is too old: this proxy needs %s or later; change it in the ProxyClass or with --proxy-image", image, oldest)
}

func image(pod *corev1.Pod) string {
	for _, container := range pod.Spec.Containers {
		if container.Name == workload.ProxyContainer {
			return container.Image
		}
	}
	return ""
}
