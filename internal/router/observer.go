// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// maxLogged is the length at which a client's text is cut in the log.
const maxLogged = 1024

// classes are the values of the label code.
var classes = [...]string{"1xx", "2xx", "3xx", "4xx", "5xx"}

// observer keeps the access log and the metrics. The labels come from the table, never from a request, so that a client
// cannot add series.
type observer struct {
	// log is nil if there is no access log.
	log        slog.Handler
	requests   *prometheus.CounterVec
	denials    *prometheus.CounterVec
	durations  *prometheus.HistogramVec
	turnedAway prometheus.Counter
}

// series saves a route the look-up by labels in the common case.
type series struct {
	successes prometheus.Counter
	durations prometheus.Observer
}

func newObserver(registry prometheus.Registerer, accessLog io.Writer) *observer {
	factory := promauto.With(prometheus.WrapRegistererWithPrefix("tailnet_router_", registry))
	o := &observer{
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "requests_total", Help: "Requests and connections, by the class of their status. Those that match no route count under their Gateway.",
		}, []string{"route", "code"}),
		denials: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "denials_total", Help: "Requests and connections that a policy refused or ended.",
		}, []string{"route"}),
		durations: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "request_duration_seconds", Help: "The time from the start of an HTTP request to the end of its response.",
			Buckets: []float64{0.005, 0.025, 0.1, 0.25, 1, 2.5, 10},
		}, []string{"route"}),
		turnedAway: factory.NewCounter(prometheus.CounterOpts{
			Name: "connections_refused_total", Help: "Connections that were closed at once, because the router or the caller had too many.",
		}),
	}
	if accessLog != nil {
		o.log = slog.NewJSONHandler(accessLog, nil)
	}
	return o
}

// forget removes the series of a route or a Gateway.
func (o *observer) forget(name string) {
	for _, class := range classes {
		o.requests.DeleteLabelValues(name, class)
	}
	o.denials.DeleteLabelValues(name)
	o.durations.DeleteLabelValues(name)
}

func (o *observer) record(v *visit) {
	took := time.Since(v.began)
	if by := v.revokedBy.Load(); by != nil {
		v.decision, v.refusedBy = decisionRevoked, *by
	}
	o.count(v, took)
	if o.log != nil {
		o.write(v, took)
	}
}

func (o *observer) count(v *visit, took time.Duration) {
	class := classes[min(max(v.status/100, 1), len(classes))-1]
	if v.route == nil {
		o.requests.WithLabelValues(v.gateway.name, class).Inc()
		return
	}
	name, known := v.route.name, v.route.series.Load()
	if v.route.removed.Load() {
		return // Its series would never be removed again.
	}
	if known == nil {
		known = &series{successes: o.requests.WithLabelValues(name, "2xx"), durations: o.durations.WithLabelValues(name)}
		v.route.series.Store(known)
	}
	if class == "2xx" {
		known.successes.Inc()
	} else {
		o.requests.WithLabelValues(name, class).Inc()
	}
	if v.refusedBy != "" {
		o.denials.WithLabelValues(name).Inc()
	}
	if v.method != "" && class != "1xx" { // The life of a connection or a WebSocket is no latency.
		known.durations.Observe(took.Seconds())
	}
}

// write logs no query and no header, since both can hold credentials.
func (o *observer) write(v *visit, took time.Duration) {
	attrs := make([]slog.Attr, 0, 16)
	add := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value[:min(len(value), maxLogged)]))
		}
	}
	add("client", v.conn.client.Addr().String())
	if v.caller != nil {
		add("user", v.caller.login)
		add("node", v.caller.node)
		add("tags", strings.Join(v.caller.tags, ","))
	}
	add("gateway", v.gateway.name)
	if v.route != nil {
		add("route", v.route.name)
	}
	add("protocol", v.protocol)
	add("method", v.method)
	add("host", v.host)
	// A parameter of a segment often holds a session ID.
	path, _, _ := strings.Cut(v.path, ";")
	add("path", path)
	attrs = append(attrs, slog.Int("status", v.status), slog.Int64("duration_us", took.Microseconds()))
	add("decision", string(cmp.Or(v.decision, decisionOpen)))
	add("policy", v.refusedBy)
	if v.err != nil {
		add("error", v.err.Error())
	}
	line := slog.NewRecord(v.began, slog.LevelInfo, "request", 0)
	line.AddAttrs(attrs...)
	_ = o.log.Handle(context.Background(), line) // A log that fails must not fail a request.
}
