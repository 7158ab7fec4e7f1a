// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Command latency measures the time from `kubectl apply` to the first response, in a running sandbox.
// Run it with `make bench-latency`; docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

const row = "%-28s %8s %8s %8s %8s  %s\n"

func main() {
	applies := flag.Int("applies", 15, "How many objects to apply in each scenario.")
	only := flag.String("only", "", "Run only the scenarios whose name contains this.")
	flag.Parse()
	// Signals stay caught to the end, so that a second one cannot cut the clean-up short.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if err := run(ctx, *applies, *only); err != nil {
		fmt.Fprintln(os.Stderr, "The benchmark failed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, applies int, only string) error {
	chosen := slices.DeleteFunc(scenarios(), func(s scenario) bool { return !strings.Contains(s.name, only) })
	switch {
	case applies < 1:
		return errors.New("-applies must be at least 1")
	case len(chosen) == 0:
		return fmt.Errorf("no scenario's name contains %q", only)
	}
	cluster, err := rig.Open("a")
	if err != nil {
		return err
	}
	fmt.Printf("From `kubectl apply` to the first response, over %d applies:\n\n", applies)
	fmt.Printf(row, "Scenario", "Median", "p90", "Max", "Target", "Met")
	for _, s := range chosen {
		times, err := s.run(ctx, cluster, applies)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		slices.Sort(times)
		median, met := percentile(times, 50), "yes"
		if median > s.target {
			met = "NO"
		}
		fmt.Printf(row, s.name, seconds(median), seconds(percentile(times, 90)), seconds(slices.Max(times)), seconds(s.target), met)
	}
	return nil
}

// percentile goes by nearest rank.
func percentile(sorted []time.Duration, p float64) time.Duration {
	return sorted[int(math.Ceil(p*float64(len(sorted))/100))-1]
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
