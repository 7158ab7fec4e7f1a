// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build linux

package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// result is all that was measured of one server.
type result struct {
	server    server
	steady    []sample
	reloading sample
}

func rate(s sample) float64 { return s.perSecond }

func microsecondsPerQuery(s sample) float64 {
	return float64(s.cpu.Microseconds()) / float64(s.answered)
}

// spread returns the lowest, the median and the highest of a figure over the rounds.
func (r *result) spread(figure func(sample) float64) (low, median, high float64) {
	values := make([]float64, len(r.steady))
	for i, s := range r.steady {
		values[i] = figure(s)
	}
	slices.Sort(values)
	last := len(values) - 1
	return values[0], (values[last/2] + values[(last+1)/2]) / 2, values[last]
}

func (r *result) median(figure func(sample) float64) float64 {
	_, median, _ := r.spread(figure)
	return median
}

// failures adds up the rounds.
func (r *result) failures() (lost, wrong int) {
	for _, s := range r.steady {
		lost, wrong = lost+s.lost, wrong+s.wrong
	}
	return lost, wrong
}

func report(o options, ours *result, others []*result) {
	all := append([]*result{ours}, others...)

	const steadyRow = "%-14s %24v %14v %6v %12v\n"
	fmt.Printf("\n%d records: the median (and range) of %d rounds of %s, and the failures in all of them\n\n", recordCount, o.rounds, o.duration)
	fmt.Printf(steadyRow, "Server", "Queries a second", "CPU per query", "Lost", "Not NOERROR")
	for _, r := range all {
		low, median, high := r.spread(rate)
		lost, wrong := r.failures()
		fmt.Printf(steadyRow, r.server.name, fmt.Sprintf("%.0f (%.0f-%.0f)", median, low, high),
			fmt.Sprintf("%.1f µs", r.median(microsecondsPerQuery)), lost, wrong)
	}

	const reloadRow = "%-14s %8v %15v %10v %6v %12v\n"
	fmt.Printf("\n%s in which all records are swapped up to every %s\n\n", o.reloadDuration, swapInterval)
	fmt.Printf(reloadRow, "Server", "Reloads", "Queries", "Slowest", "Lost", "Not NOERROR")
	for _, r := range all {
		s := r.reloading
		fmt.Printf(reloadRow, r.server.name, s.reloads, s.answered+s.lost, s.slowest.Round(100*time.Microsecond), s.lost, s.wrong)
	}

	const targetRow = "%-46s %8v %11v  %s\n"
	fastest := slices.MaxFunc(others, func(a, b *result) int { return cmp.Compare(a.median(rate), b.median(rate)) })
	ratio, failed := ours.median(rate)/fastest.median(rate), ours.reloading.lost+ours.reloading.wrong
	_, wrong := ours.failures()
	fmt.Printf("\n"+targetRow, "Ours", "Measured", "Target", "Result")
	fmt.Printf(targetRow, "Queries a second, as a ratio to "+fastest.server.name, fmt.Sprintf("%.2f", ratio), "1 or more", verdict(ratio >= 1 && wrong == 0))
	fmt.Printf(targetRow, "Lost or not NOERROR during reloads", failed, 0, verdict(failed == 0 && ours.reloading.reloads > 0))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}
