// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Command scale measures what many objects cost our operator and, if $PEER names it, Tailscale's own.
// Run it with `make bench`; docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tailnet-operator/tailnet-operator/test/netns"
	"github.com/tailnet-operator/tailnet-operator/test/peer"
	"github.com/tailnet-operator/tailnet-operator/test/scale"
)

// quiet is longer than the longest pause of an operator that still has work to do.
const quiet = 3 * time.Second

type settings struct {
	sizes     []int
	peerLimit int
	scenarios []scale.Scenario
	chart     string
	profiles  string
	verbose   bool
}

func main() {
	s := settings{sizes: []int{50, 500, 3000}, scenarios: []scale.Scenario{scale.Ingress, scale.Floor, scale.Egress, scale.Singles, scale.Bystanders}}
	flag.Func("n", "Comma-separated numbers of objects (default 50,500,3000).", s.setSizes)
	flag.Func("only", "Comma-separated scenarios to run, of ingress, floor, egress, singles and bystanders.", s.setScenarios)
	flag.IntVar(&s.peerLimit, "peer-limit", targetSize, "The most objects to give the peer.")
	flag.StringVar(&s.chart, "chart", "", "Where to draw the chart, as SVG.")
	flag.StringVar(&s.profiles, "profiles", "", "A directory for CPU profiles of our manager.")
	flag.BoolVar(&s.verbose, "v", false, "Also list each step's writes by kind.")
	flag.Parse()
	if err := s.run(); err != nil {
		fmt.Fprintln(os.Stderr, "The benchmark failed:", err)
		os.Exit(1)
	}
}

func (s *settings) setSizes(list string) error {
	s.sizes = nil
	for text := range strings.SplitSeq(list, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || n < 1 {
			return fmt.Errorf("%q is not a positive number", text)
		}
		s.sizes = append(s.sizes, n)
	}
	s.sizes = slices.Compact(slices.Sorted(slices.Values(s.sizes)))
	return nil
}

func (s *settings) setScenarios(list string) error {
	var chosen []scale.Scenario
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(s.scenarios, func(scenario scale.Scenario) bool { return scenario.Name == strings.TrimSpace(name) })
		if i < 0 {
			return fmt.Errorf("there is no scenario %q", name)
		}
		chosen = append(chosen, s.scenarios[i])
	}
	s.scenarios = chosen
	return nil
}

func (s *settings) run() error {
	binary, err := peer.Binary()
	if err != nil {
		return err
	}
	if err := netns.Seal(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	// If a scenario fails, the others still report their results.
	ours, theirs := series{}, series{}
	for _, n := range s.sizes {
		ours[n], theirs[n] = scale.Results{}, scale.Results{}
		for _, scenario := range s.scenarios {
			err = errors.Join(err, s.play(ctx, scenario, "", n, ours[n]))
			if binary != "" && n <= s.peerLimit && scenario.Name != scale.Floor.Name {
				err = errors.Join(err, s.play(ctx, scenario, binary, n, theirs[n]))
			}
		}
	}
	report(os.Stdout, s.sizes, ours, theirs)
	if s.chart != "" {
		err = errors.Join(err, os.WriteFile(s.chart, chart(s.sizes, ours, theirs), 0o644))
	}
	return err
}

func (s *settings) play(ctx context.Context, scenario scale.Scenario, binary string, n int, into scale.Results) error {
	if ctx.Err() != nil || (scenario.Limit > 0 && n > scenario.Limit) {
		return nil
	}
	options, title := scale.Options{Peer: binary, Quiet: quiet}, fmt.Sprintf("%s, N = %d, ours", scenario.Name, n)
	if binary != "" {
		title = fmt.Sprintf("%s, N = %d, the peer", scenario.Name, n)
	} else if s.profiles != "" {
		options.Flags = []string{"--pprof-bind-address=" + profiler}
		defer profile(ctx, filepath.Join(s.profiles, fmt.Sprint(scenario.Name, "-", n)))()
	}
	fmt.Fprintln(os.Stderr, time.Now().Format(time.TimeOnly), title)
	results, err := scenario.Run(ctx, options, n)
	maps.Copy(into, results)
	for _, step := range slices.Sorted(maps.Keys(results)) {
		cost := results[step]
		fmt.Fprintf(os.Stderr, "  %s: %.1f s, %d writes, %d bytes, %d admin calls, %.1f s of CPU, %d MiB\n",
			step, cost.Time.Seconds(), cost.Writes, cost.Bytes, cost.AdminCalls, cost.CPU.Seconds(), cost.PeakMemory>>20)
		if s.verbose {
			for _, kind := range slices.Sorted(maps.Keys(cost.ByKind)) {
				fmt.Fprintf(os.Stderr, "  %8d %s\n", cost.ByKind[kind], kind)
			}
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", title, err)
	}
	return nil
}
