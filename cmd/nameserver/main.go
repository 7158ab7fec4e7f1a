// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// The nameserver lets Pods resolve MagicDNS names. It answers with the addresses of
// the proxies that forward to those names.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path"
	"strings"
	"syscall"
	"time"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
	"github.com/tailnet-operator/tailnet-operator/internal/nameserver"
	"github.com/tailnet-operator/tailnet-operator/internal/version"
)

func main() {
	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	if err := run(log); err != nil {
		log.Error("The nameserver failed", "error", err)
		os.Exit(1)
	}
}

func run(log *slog.Logger) error {
	zones := flag.String("zones", dnsv1alpha1.DefaultZone, "Comma-separated zones to answer for. Other names are refused.")
	records := flag.String("records", path.Join(dnsrecords.Dir, dnsrecords.File), "The records file, which is reloaded when it changes.")
	dnsAddress := flag.String("dns-bind-address", fmt.Sprint(":", dnsrecords.DNSPort), "Where to answer queries, over UDP and TCP.")
	httpAddress := flag.String("http-bind-address", fmt.Sprint(":", dnsrecords.HTTPPort), "Where to serve /healthz, /readyz and /metrics.")
	lameDuck := flag.Duration("shutdown-delay", 3*time.Second, "How long to go on answering after SIGTERM, while traffic moves to another Pod.")
	version.Bind(flag.CommandLine)
	flag.Parse()

	server := nameserver.Server{Zones: strings.Split(*zones, ","), RecordsFile: *records, Log: log}
	var err error
	if server.UDP, err = net.ListenPacket("udp", *dnsAddress); err != nil {
		return err
	}
	if server.TCP, err = net.Listen("tcp", *dnsAddress); err != nil {
		return err
	}
	if server.HTTP, err = net.Listen("tcp", *httpAddress); err != nil {
		return err
	}

	signalled, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	context.AfterFunc(signalled, func() { time.AfterFunc(*lameDuck, cancel) })
	return server.Run(ctx)
}
