// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nameserver

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/miekg/dns"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
)

// Server serves a records file.
type Server struct {
	Zones       []string
	RecordsFile string
	Log         *slog.Logger

	// UDP and TCP take queries. HTTP serves /healthz, /readyz and /metrics.
	UDP       net.PacketConn
	TCP, HTTP net.Listener
}

// Run serves until ctx ends or a listener fails, and then closes the listeners.
func (s Server) Run(ctx context.Context) error {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	handler := NewHandler(s.Zones, NewMetrics(registry))
	records := &loader{path: s.RecordsFile, handler: handler, log: s.Log}
	follow, err := records.watch()
	if err != nil {
		return errors.Join(err, s.close())
	}

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		// If the file has never been loaded, every answer would be a wrong NXDOMAIN.
		if !records.usable.Load() {
			http.Error(w, "the records file is unusable", http.StatusServiceUnavailable)
		}
	})

	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return follow(running) })
	group.Go(func() error { return serveUDP(s.UDP, handler) })
	group.Go((&dns.Server{Listener: s.TCP, Handler: handler}).ActivateAndServe)
	group.Go(func() error { return (&http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}).Serve(s.HTTP) })
	<-running.Done()
	_ = s.close() // Closing the listeners stops the servers. A server may already have closed its listener.
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s Server) close() error { return errors.Join(s.UDP.Close(), s.TCP.Close(), s.HTTP.Close()) }
