// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build linux

// Command nameserver compares our nameserver with Tailscale's and with CoreDNS's hosts plugin, under dnsperf.
// Run it with `make bench-nameserver`; docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/tailnet-operator/tailnet-operator/test/netns"
)

type options struct {
	ours, tailscale, coreDNS string
	rounds                   int
	duration, reloadDuration time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.ours, "ours", "", "A static binary of cmd/nameserver.")
	flag.StringVar(&o.tailscale, "tailscale", "", "A static binary of Tailscale's k8s-nameserver.")
	flag.StringVar(&o.coreDNS, "coredns", "", "A binary of CoreDNS.")
	flag.IntVar(&o.rounds, "rounds", 5, "How often to measure each server.")
	flag.DurationVar(&o.duration, "duration", 3*time.Second, "How long each measurement lasts.")
	flag.DurationVar(&o.reloadDuration, "reload-duration", 10*time.Second, "How long each server is queried while its records are swapped.")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "The benchmark failed:", err)
		os.Exit(1)
	}
}

func (o options) check() error {
	if o.rounds < 1 || o.duration < time.Second || o.reloadDuration < time.Second {
		return errors.New("-rounds must be at least 1, and -duration and -reload-duration at least 1s")
	}
	if _, err := exec.LookPath("dnsperf"); err != nil {
		return errors.New("dnsperf is not on PATH: install it with `apt-get install dnsperf`, or see https://www.dns-oarc.net/tools/dnsperf")
	}
	for _, program := range []string{o.ours, o.tailscale, o.coreDNS} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("-ours, -tailscale and -coredns must name programs, which `make bench-nameserver` installs: %w", err)
		}
	}
	return nil
}

func run(o options) (err error) {
	if err := o.check(); err != nil {
		return err
	}
	if err := netns.Seal(); err != nil {
		return err
	}
	// Signals stay caught to the end, so that a second one cannot cut the clean-up short.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	dir, err := os.MkdirTemp("", "bench-nameserver")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	b, err := newBench(dir)
	if err != nil {
		return err
	}

	results := []*result{
		{server: inImage("Ours", o.ours)}, {server: inImage("Tailscale's", o.tailscale)}, {server: coreDNS(o.coreDNS)},
	}
	// The servers take turns, so that other work on the host weighs on all of them alike.
	for round := range o.rounds {
		fmt.Fprintf(os.Stderr, "Round %d of %d\n", round+1, o.rounds)
		for _, r := range results {
			steady, err := b.measure(ctx, r.server, o.duration, false)
			if err != nil {
				return err
			}
			r.steady = append(r.steady, steady)
		}
	}
	fmt.Fprintln(os.Stderr, "Swapping the records")
	for _, r := range results {
		if r.reloading, err = b.measure(ctx, r.server, o.reloadDuration, true); err != nil {
			return err
		}
	}
	report(o, results[0], results[1:])
	return nil
}
