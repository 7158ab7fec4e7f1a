// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package reconciler

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/metrics"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// objectGauge keeps each object counted once in metrics.Objects, under its latest verdict.
type objectGauge struct {
	mu      sync.Mutex
	counted map[types.NamespacedName]gaugeEntry
}

type gaugeEntry struct {
	reason meta.Reason
	gauge  prometheus.Gauge
}

// count replaces an object's verdict. A zero verdict removes the object from the count.
func (c *objectGauge) count(key types.NamespacedName, kind string, v verdict.Verdict) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, known := c.counted[key]
	delete(c.counted, key)
	if v.Reason != "" {
		if c.counted == nil {
			c.counted = map[types.NamespacedName]gaugeEntry{}
		}
		c.counted[key] = gaugeEntry{v.Reason, metrics.Objects.WithLabelValues(kind, v.State.String(), string(v.Reason))}
		c.counted[key].gauge.Inc()
	}
	// This comes last, so that no scrape finds an object missing and resets an alert.
	if known {
		before.gauge.Dec()
	}
}

// retract removes an object from the count if it is counted under reason.
func (c *objectGauge) retract(key types.NamespacedName, reason meta.Reason) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if before := c.counted[key]; before.reason == reason {
		before.gauge.Dec()
		delete(c.counted, key)
	}
}
