// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Command gateway compares the router with Traefik, behind the same stock proxy, in a running sandbox.
// Run it with `make bench-gateway`; docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	routes, rounds, peerBursts int
	duration                   time.Duration
	only                       string
	traefik, chart             string
}

// steps are what -only chooses from.
var steps = []string{"routes", "load", "restart"}

func (o options) wants(step string) bool { return slices.Contains(strings.Split(o.only, ","), step) }

func main() {
	var o options
	flag.IntVar(&o.routes, "routes", 5000, "How many routes to apply at once.")
	flag.IntVar(&o.rounds, "rounds", 3, "How often to measure each thing.")
	flag.IntVar(&o.peerBursts, "peer-bursts", 1, "How often to apply the routes for the peer, which takes it a fifth of a second each.")
	flag.DurationVar(&o.duration, "duration", 5*time.Second, "How long each load lasts.")
	flag.StringVar(&o.only, "only", strings.Join(steps, ","), "The steps to run.")
	flag.StringVar(&o.traefik, "traefik", "", "The peer's binary. Empty measures only the router.")
	flag.StringVar(&o.chart, "chart", "", "An SVG file to draw the comparison in.")
	flag.Parse()

	// Signals stay caught to the end, so that a second one cannot cut the clean-up short.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if err := run(ctx, o); err != nil {
		fmt.Fprintln(os.Stderr, "The benchmark failed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) (err error) {
	if o.routes < 1 || o.rounds < 1 || o.peerBursts < 1 || o.duration < time.Second {
		return errors.New("-routes, -rounds and -peer-bursts must be at least 1, and -duration at least 1s")
	}
	for step := range strings.SplitSeq(o.only, ",") {
		if !slices.Contains(steps, step) {
			return fmt.Errorf("-only has %q; choose from %s", step, strings.Join(steps, ", "))
		}
	}
	if _, err := exec.LookPath("h2load"); err != nil && o.wants("load") {
		return errors.New("h2load is needed: run `apt-get install nghttp2-client`")
	}

	s, err := newStage(ctx, o)
	if s != nil {
		defer func() { err = errors.Join(err, s.ns.Delete(context.WithoutCancel(ctx))) }()
	}
	if err != nil {
		return err
	}
	if err := s.measure(ctx); err != nil {
		return err
	}
	s.results.print(os.Stdout)
	if o.chart == "" {
		return nil
	}
	return os.WriteFile(o.chart, s.results.chart(), 0o644)
}

func (s *stage) measure(ctx context.Context) error {
	for round := range s.rounds {
		// The two take turns, so that other work on the host weighs on both alike.
		for _, c := range s.contenders {
			if s.wants("load") {
				if err := s.measureLoad(ctx, c); err != nil {
					return fmt.Errorf("round %d, load on %s: %w", round+1, c.name, err)
				}
			}
		}
	}
	for _, c := range s.contenders {
		if err := s.measureApart(ctx, c); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

// measureApart runs the steps that make work for every controller of routes. The peer is stopped unless it is the one measured.
func (s *stage) measureApart(ctx context.Context, c *contender) error {
	if err := s.runPeer(ctx, c.name == peer); err != nil {
		return err
	}
	rounds := s.rounds
	if c.name == peer {
		rounds = s.peerBursts
	}
	for range rounds {
		if s.wants("restart") && c.name != peer {
			if err := s.measureRestart(ctx, c); err != nil {
				return err
			}
		}
		if s.wants("routes") && c.gateway != nil {
			if err := s.measureRoutes(ctx, c, max(singlesPerRound*s.rounds/rounds, 1)); err != nil {
				return err
			}
		}
	}
	return nil
}
