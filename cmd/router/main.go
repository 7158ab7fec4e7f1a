// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// The router serves the Gateways of a ProxyGroup, beside the stock proxy in each of its Pods.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"tailscale.com/client/local"

	"github.com/tailnet-operator/tailnet-operator/internal/router"
	"github.com/tailnet-operator/tailnet-operator/internal/router/feed"
	"github.com/tailnet-operator/tailnet-operator/internal/version"
)

// drainPatience is how long open requests get to finish when the Pod stops. It is shorter than the proxy's pre-stop hook.
const drainPatience = 15 * time.Second

// ballast is the bytes of a slice that counts as live heap, and is never touched. With a small route table the garbage collector
// would otherwise run every few hundred requests. A higher GOGC would also multiply the memory of a large table.
const ballast = 8 << 20

type settings struct {
	fleet, proxySocket, drainedFile, stateDir string
	port                                      int
	accessLog                                 bool
}

func main() {
	var s settings
	flag.StringVar(&s.fleet, "fleet", "", "The name of the ProxyGroup's StatefulSet, after which its route table is named.")
	flag.StringVar(&s.proxySocket, "proxy-socket", "", "The socket of the proxy's local API.")
	flag.StringVar(&s.drainedFile, "drained-file", "", "The file to create once the proxy may withdraw.")
	flag.StringVar(&s.stateDir, "state-dir", "", "Where to keep a copy of the route table.")
	flag.IntVar(&s.port, "port", 0, "The port of /readyz and /metrics, on the Pod's address.")
	flag.BoolVar(&s.accessLog, "access-log", true, "Write a line to standard output for each request.")
	version.Bind(flag.CommandLine)
	flag.Parse()

	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	klog.SetSlogLogger(log)
	log.Info("Starting", "version", version.String())
	if err := s.run(log); err != nil {
		log.Error("The router failed", "error", err)
		os.Exit(1)
	}
}

func (s settings) run(log *slog.Logger) error {
	defer runtime.KeepAlive(make([]byte, ballast))
	stopping, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	config, err := rest.InClusterConfig()
	if err != nil {
		return fmt.Errorf("the router runs only in the Pods of a ProxyGroup: %w", err)
	}
	if err := os.Remove(s.drainedFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	options := router.Options{Directory: &local.Client{Socket: s.proxySocket, UseSocketOnly: true}, Metrics: prometheus.DefaultRegisterer, Log: log}
	if s.accessLog {
		// A write for each line would cost more than making the line.
		buffered := &zapcore.BufferedWriteSyncer{WS: zapcore.AddSync(os.Stdout), Size: 64 << 10, FlushInterval: 200 * time.Millisecond}
		defer func() { _ = buffered.Stop() }()
		options.AccessLog = buffered
	}
	server := router.New(options)
	table, err := feed.New(feed.Options{
		Config: config, Namespace: os.Getenv("POD_NAMESPACE"), Fleet: s.fleet,
		PodName: os.Getenv("POD_NAME"), PodUID: types.UID(os.Getenv("POD_UID")), StateDir: s.stateDir, Log: log,
	}, server)
	if err != nil {
		return err
	}
	go table.Run(context.Background()) // The table stays current while the router drains.

	failed := make(chan error, 1)
	go func() { failed <- s.serveStatus(table.Ready()) }()
	select {
	case err := <-failed:
		return err
	case <-stopping.Done():
		return s.stop(server, log)
	}
}

// serveStatus binds the Pod's address, because a port on loopback would be open to the tailnet.
func (s settings) serveStatus(ready <-chan struct{}) error {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.Handler())
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		select {
		case <-ready:
		default:
			http.Error(w, "the route table is not loaded yet", http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{Addr: net.JoinHostPort(os.Getenv("POD_IP"), strconv.Itoa(s.port)), Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	return server.ListenAndServe()
}

// stop drains, lets the proxy withdraw, and serves what still arrives until the proxy has ended.
func (s settings) stop(server *router.Router, log *slog.Logger) error {
	log.Info("Draining")
	ctx, cancel := context.WithTimeout(context.Background(), drainPatience)
	defer cancel()
	server.Drain(ctx)
	log.Info("Drained; waiting for the proxy to end")
	if err := os.WriteFile(s.drainedFile, nil, 0o644); err != nil {
		return err
	}
	return wait.PollUntilContextCancel(context.Background(), 200*time.Millisecond, true, func(context.Context) (bool, error) {
		c, err := net.Dial("unix", s.proxySocket)
		if err == nil {
			_ = c.Close()
		}
		return err != nil, nil
	})
}
