// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Command throughput measures one TCP connection between the laptop and a Pod, through a proxy of each networking mode.
// Run it with `make bench-throughput`; docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

const row = "%-14s %22s %22s\n"

func main() {
	rounds := flag.Int("rounds", 5, "How often to measure each path in each direction.")
	duration := flag.Duration("duration", 3*time.Second, "How long each transfer lasts.")
	flag.Parse()
	// Signals stay caught to the end, so that a second one cannot cut the clean-up short.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if err := run(ctx, *rounds, *duration); err != nil {
		fmt.Fprintln(os.Stderr, "The benchmark failed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, rounds int, duration time.Duration) (err error) {
	if rounds < 1 || duration <= 0 {
		return errors.New("-rounds and -duration must be positive")
	}
	cluster, err := rig.Open("a")
	if err != nil {
		return err
	}
	ns, err := cluster.NewNamespace(ctx, "bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ns.Delete(context.WithoutCancel(ctx))) }()
	paths, err := openPaths(ctx, cluster, ns)
	if err != nil {
		return err
	}

	client := cluster.Sandbox.Laptop().HTTPClient()
	client.Timeout = 0
	// The paths take turns, so that other work on the host weighs on all of them alike.
	for range rounds {
		for _, p := range paths {
			if err := p.measure(ctx, client, duration); err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
		}
	}
	fmt.Printf("Mbit/s over one TCP connection: the median (and range) of %d transfers of %s\n\n", rounds, duration)
	fmt.Printf(row, "Path", "To the laptop", "From the laptop")
	for _, p := range paths {
		fmt.Printf(row, p.name, summary(p.down), summary(p.up))
	}
	return nil
}

func summary(rates []float64) string {
	slices.Sort(rates)
	return fmt.Sprintf("%.0f (%.0f-%.0f)", rates[(len(rates)-1)/2], rates[0], rates[len(rates)-1])
}
