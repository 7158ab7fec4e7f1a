// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

const (
	ourRow  = "%-28s %9s %9s %9s %9s  %s\n"
	peerRow = "%-28s %9s %9s %9s %9s %9s %9s  %s\n"
)

func printOurHeading(applies int) {
	fmt.Printf("From `kubectl apply` to the first response, over up to %d applies:\n\n", applies)
	fmt.Printf(ourRow, "Scenario", "Median", "p90", "Max", "Target", "Met")
}

func printOurs(r result) {
	median := r.percentile(50)
	fmt.Printf(ourRow, r.name, seconds(median), seconds(r.percentile(90)), seconds(slices.Max(r.times)),
		seconds(r.target), verdict(median <= r.target))
}

func printPeerHeading() {
	fmt.Print("\nMedians beside the peer's, on a fresh cluster and tailnet:\n\n")
	fmt.Printf(peerRow, "Scenario", "Ours", "Peer", "Peer min", "Peer max", "Ratio", "Target", "Met")
}

func printComparison(ours, theirs result) {
	ratio := float64(theirs.percentile(50)) / float64(ours.percentile(50))
	fmt.Printf(peerRow, ours.name, seconds(ours.percentile(50)), seconds(theirs.percentile(50)),
		seconds(slices.Min(theirs.times)), seconds(slices.Max(theirs.times)),
		fmt.Sprintf("%.1f", ratio), fmt.Sprint(ours.ratio), verdict(ratio >= ours.ratio))
}

// percentile uses the nearest-rank method.
func (r result) percentile(p float64) time.Duration {
	return slices.Sorted(slices.Values(r.times))[int(math.Ceil(p*float64(len(r.times))/100))-1]
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }

func verdict(met bool) string {
	if met {
		return "yes"
	}
	return "NO"
}
