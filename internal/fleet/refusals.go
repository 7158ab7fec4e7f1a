// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// refusalMemory is much longer than the time between two Pods of a StatefulSet that their node refuses.
const refusalMemory = time.Minute

// holdRefusal keeps the verdict steady while a node refuses a fleet's Pods. The StatefulSet replaces such Pods several
// times a second, and each new one would be reported as starting. So it returns the verdict on the last refused Pod in
// place of v, until a Pod is admitted or the StatefulSet changes.
func (e *Engine) holdRefusal(f *Observed, v verdict.Verdict) verdict.Verdict {
	if f.StatefulSet == nil {
		return v
	}
	key := fmt.Sprint(f.StatefulSet.UID, "/", f.StatefulSet.Generation)
	refused := v.Reason == meta.ReasonPodFailing &&
		slices.ContainsFunc(f.Replicas, func(r *Replica) bool { return r.Pod != nil && r.Pod.Status.Phase == corev1.PodFailed })
	unadmitted := v.Reason == meta.ReasonProxyStarting &&
		slices.ContainsFunc(f.Replicas, func(r *Replica) bool { return r.Pod == nil || len(r.Pod.Status.ContainerStatuses) == 0 })

	if held, ok := e.refusals.Get(key); ok && (refused || unadmitted) {
		v = held.(verdict.Verdict)
	}
	if refused {
		e.refusals.Set(key, v, refusalMemory)
	} else if !unadmitted {
		e.refusals.Delete(key)
	}
	return v
}
