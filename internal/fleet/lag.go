// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/metrics"
)

// configKind is the label of metrics.Propagation.
type configKind string

const (
	proxyConfig    configKind = "proxy"
	groupConfig    configKind = "group"
	advertisements configKind = "advertisements"
)

// lagMemory is how long to remember a Pod that never echoes its config, and may have been deleted.
const lagMemory = time.Hour

// trackLag measures how long a proxy takes to echo a config: from the first call with behind set to the next without.
func (e *Engine) trackLag(pod *corev1.Pod, kind configKind, behind bool) {
	key := string(pod.UID) + "/" + string(kind)
	switch since, wasBehind := e.lags.Get(key); {
	case behind && !wasBehind:
		e.lags.Set(key, time.Now(), lagMemory)
	case !behind && wasBehind:
		e.lags.Delete(key)
		metrics.Propagation.WithLabelValues(string(kind)).Observe(time.Since(since.(time.Time)).Seconds())
	}
}
