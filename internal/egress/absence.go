// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package egress

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Absence records when the target of an egress Service was last missing from the tailnet. A proxy that has resolved a name
// once goes on reporting it, so only the sweep's list of the tailnet shows this.
type Absence struct {
	FQDN string
	At   time.Time
	// Over is set if the name exists on the tailnet now.
	Over bool
}

// Lasts reports whether the name is still missing.
func (a Absence) Lasts(fqdn string) bool { return a.FQDN == fqdn && fqdn != "" && !a.Over }

// Postdates reports whether the name was missing at some time after a Pod's proxy had resolved it.
func (a Absence) Postdates(fqdn string, pod *corev1.Pod) bool {
	return a.FQDN == fqdn && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		// The condition's time is rounded down to a second.
		return c.Type == corev1.ContainersReady && c.LastTransitionTime.Add(time.Second).Before(a.At)
	})
}
