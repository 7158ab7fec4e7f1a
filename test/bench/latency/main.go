// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Command latency measures the time from `kubectl apply` to the first response, in a running sandbox. With $PEER it
// then replaces that sandbox with one that runs Tailscale's own operator, and compares the two.
// Run it with `make bench-latency`; docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/peer"
)

type options struct {
	applies  int
	only     string
	compared bool
}

func main() {
	var o options
	flag.IntVar(&o.applies, "applies", 15, "How many objects to apply in each scenario.")
	flag.StringVar(&o.only, "only", "", "Run only the scenarios whose name contains this.")
	flag.BoolVar(&o.compared, "compared", false, "Run only the scenarios that the peer runs too.")
	flag.Parse()
	// Signals stay caught to the end, so that a second one cannot cut the clean-up short.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if err := run(ctx, o); err != nil {
		fmt.Fprintln(os.Stderr, "The benchmark failed:", err)
		os.Exit(1)
	}
}

func (o options) wants(s scenario) bool {
	return strings.Contains(s.name, o.only) && (!o.compared || s.ratio > 0)
}

func (o options) wantsWrites() bool { return o.wants(scenario{name: writesScenario}) }

func run(ctx context.Context, o options) (err error) {
	peerBinary, err := peer.Binary()
	switch {
	case err != nil:
		return err
	case o.applies < 1:
		return errors.New("-applies must be at least 1")
	case len(rounds(o.wants)) == 0 && o.compared:
		return fmt.Errorf("no compared scenario's name contains %q", o.only)
	case len(rounds(o.wants)) == 0 && !o.wantsWrites():
		return fmt.Errorf("no scenario's name contains %q", o.only)
	}
	cluster, err := rig.Open("a")
	if err != nil {
		return err
	}
	b := &bench{cluster: cluster, applies: o.applies}
	if peerBinary == "" { // Otherwise the whole sandbox is replaced.
		defer func() { err = errors.Join(err, b.clear(ctx)) }()
	}
	printOurHeading(o.applies)
	ours := map[string]result{}
	for _, r := range rounds(o.wants) {
		results, err := b.run(ctx, r)
		if err != nil {
			return err
		}
		for _, measured := range results {
			ours[measured.name] = measured
			printOurs(measured)
		}
	}
	if o.wantsWrites() {
		if err := b.reportWrites(ctx); err != nil {
			return fmt.Errorf("%s: %w", writesScenario, err)
		}
	}
	if o.compared = true; peerBinary == "" || len(rounds(o.wants)) == 0 {
		return nil
	}
	return compare(ctx, cluster, o, ours)
}

// compare replaces our cluster with one that has the peer, and measures that.
func compare(ctx context.Context, replaced *rig.Rig, o options, ours map[string]result) error {
	if err := replaced.Cluster.Down(ctx); err != nil {
		return err
	}
	if err := replaced.Cluster.UpWithPeer(ctx); err != nil {
		return err
	}
	cluster, err := rig.Open("a") // Its credentials and the tailnet's root are new.
	if err != nil {
		return err
	}
	b := &bench{cluster: cluster, applies: o.applies}
	printPeerHeading()
	for _, r := range rounds(o.wants) {
		results, err := b.run(ctx, r)
		if err != nil {
			return fmt.Errorf("under the peer: %w", err)
		}
		for _, theirs := range results {
			printComparison(ours[theirs.name], theirs)
		}
	}
	return nil
}
