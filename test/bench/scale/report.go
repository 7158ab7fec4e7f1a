// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tailnet-operator/tailnet-operator/test/scale"
)

// targetSize is the number of objects that the targets are for.
const targetSize = 500

// series holds an operator's results by the number of objects.
type series map[int]scale.Results

// quantity is one part of a cost.
type quantity struct {
	name, format string
	of           func(scale.Cost) float64
}

var (
	elapsed = quantity{"time", "%.1f s", func(c scale.Cost) float64 { return c.Time.Seconds() }}
	writes  = quantity{"writes", "%.0f", func(c scale.Cost) float64 { return float64(c.Writes) }}
	written = quantity{"bytes written", "%.1f MB", func(c scale.Cost) float64 { return float64(c.Bytes) / 1e6 }}
	calls   = quantity{"admin calls", "%.0f", func(c scale.Cost) float64 { return float64(c.AdminCalls) }}
	cpu     = quantity{"CPU", "%.1f s", func(c scale.Cost) float64 { return c.CPU.Seconds() }}
	memory  = quantity{"peak memory", "%.0f MiB", func(c scale.Cost) float64 { return float64(c.PeakMemory) / (1 << 20) }}
)

// target is the limit that one of this operator's figures must meet at targetSize.
type target struct {
	text string
	met  func(ours, theirs float64) bool
	// relative is set if the target is relative to the peer's figure.
	relative bool
}

func better(times float64) target {
	return target{fmt.Sprintf("%g×", times), func(ours, theirs float64) bool { return ours*times <= theirs }, true}
}

func atMost(limit float64) target {
	return target{fmt.Sprintf("≤ %g", limit), func(ours, _ float64) bool { return ours <= limit }, false}
}

type row struct {
	step     scale.Step
	quantity quantity
	target   target
}

var rows = []row{
	{scale.CreateUnserved, elapsed, target{}},
	{scale.CreateIngresses, elapsed, better(20)},
	{scale.CreateIngresses, writes, better(4)},
	{scale.CreateIngresses, written, better(10)},
	{scale.CreateIngresses, calls, atMost(650)},
	{scale.CreateIngresses, cpu, better(4)},
	{scale.CreateIngresses, memory, better(1)},
	{scale.AddIngress, writes, atMost(20)},
	{scale.AddIngress, calls, atMost(3)},
	{scale.TouchState, writes, atMost(0)},
	{scale.TouchState, calls, atMost(0)},
	{scale.Restart, writes, atMost(0)},
	{scale.Restart, calls, atMost(5)},
	{scale.DeleteIngresses, elapsed, target{}},
	{scale.DeleteIngresses, writes, target{}},
	{scale.DeleteIngresses, calls, target{}},
	{scale.CreateEgress, elapsed, target{}},
	{scale.CreateEgress, writes, better(3)},
	{scale.CreateEgress, written, better(10)},
	{scale.CreateEgress, cpu, target{}},
	{scale.CreateSingles, elapsed, target{}},
	{scale.CreateSingles, writes, better(1)},
	{scale.CreateSingles, cpu, better(1)},
	{scale.CreateSingles, memory, target{}},
	{scale.RestartSingles, writes, atMost(0)},
	{scale.StartAmongBystanders, memory, better(2)},
}

func (r row) figure(results scale.Results) (value float64, text string, measured bool) {
	cost, measured := results[r.step]
	if !measured {
		return 0, "", false
	}
	return r.quantity.of(cost), fmt.Sprintf(r.quantity.format, r.quantity.of(cost)), true
}

func (r row) title() string {
	return strings.ToUpper(string(r.step[:1])) + string(r.step[1:]) + ": " + r.quantity.name
}

// report prints Markdown: the comparison at the size that is nearest to the targets', and then every size.
func report(out io.Writer, sizes []int, ours, theirs series) {
	n := slices.MinFunc(sizes, func(a, b int) int {
		return cmp.Compare(max(a-targetSize, targetSize-a), max(b-targetSize, targetSize-b))
	})
	printHeader(out, fmt.Sprint("N = ", n), "Upstream", "Ours", "Ratio", "Target", "Met")
	for _, r := range rows {
		our, ourText, measured := r.figure(ours[n])
		their, theirText, compared := r.figure(theirs[n])
		var ratio, goal, met string
		if compared && our > 0 {
			ratio = fmt.Sprintf("%.1f×", their/our)
		}
		if n == targetSize && r.target.met != nil {
			if goal = r.target.text; compared || !r.target.relative {
				met = map[bool]string{true: "yes", false: "**no**"}[r.target.met(our, their)]
			}
		}
		if measured {
			printRow(out, r.title(), theirText, ourText, ratio, goal, met)
		}
	}
	if len(sizes) == 1 {
		return
	}

	header := []string{"Ours (and upstream)"}
	for _, n := range sizes {
		header = append(header, fmt.Sprint("N = ", n))
	}
	printHeader(out, header...)
	for _, r := range rows {
		cells := []string{r.title()}
		for _, n := range sizes {
			_, cell, _ := r.figure(ours[n])
			if _, theirText, compared := r.figure(theirs[n]); compared {
				cell += " (" + theirText + ")"
			}
			cells = append(cells, cell)
		}
		if cells[1] != "" {
			printRow(out, cells...)
		}
	}
}

func printHeader(out io.Writer, cells ...string) {
	fmt.Fprintln(out)
	printRow(out, cells...)
	fmt.Fprintln(out, strings.Repeat("|---", len(cells))+"|")
}

func printRow(out io.Writer, cells ...string) {
	fmt.Fprintln(out, "| "+strings.Join(cells, " | ")+" |")
}
