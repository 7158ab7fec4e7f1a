// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nameserver

import (
	"github.com/miekg/dns"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics is what the nameserver exports.
type Metrics struct {
	records        prometheus.Gauge
	reloadFailures prometheus.Counter
	// replies holds a counter for each response code, looked up in advance because every query increments one.
	replies map[int]prometheus.Counter
}

// NewMetrics registers the metrics.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	const namespace = "tailnet_nameserver"
	factory := promauto.With(registry)
	replies := factory.NewCounterVec(prometheus.CounterOpts{
		Namespace: namespace, Name: "replies_total", Help: "Replies to well-formed queries, by response code.",
	}, []string{"rcode"})
	m := &Metrics{
		records: factory.NewGauge(prometheus.GaugeOpts{Namespace: namespace, Name: "records", Help: "Names that are served."}),
		reloadFailures: factory.NewCounter(prometheus.CounterOpts{
			Namespace: namespace, Name: "reload_failures_total", Help: "Times that the records file was unusable, and the last good records were kept.",
		}),
		replies: map[int]prometheus.Counter{dns.RcodeBadVers: replies.WithLabelValues("BADVERS")},
	}
	for _, code := range []int{dns.RcodeSuccess, dns.RcodeNameError, dns.RcodeRefused, dns.RcodeFormatError, dns.RcodeNotImplemented} {
		m.replies[code] = replies.WithLabelValues(dns.RcodeToString[code])
	}
	return m
}

func (m *Metrics) countReply(code int) {
	if counter, ok := m.replies[code]; ok {
		counter.Inc()
	}
}
