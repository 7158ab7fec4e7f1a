// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
)

// measure is a row of the results.
type measure string

const (
	firstAlone   measure = "First 200 of a route, beside none (ms)"
	firstBeside  measure = "First 200 of a route, beside the burst (ms)"
	burstCreated measure = "Burst: until all are created (s)"
	burstAnswers measure = "Burst: until all answer (s)"
	burstDone    measure = "Burst: until all have their status too (s)"
	memory       measure = "Memory with the burst (MiB)"
	churnSent    measure = "While routes change: requests"
	churnLost    measure = "While routes change: failed, or connections cut"
	economyHTTP1 measure = "HTTP/1.1 requests for each CPU second"
	economyHTTP2 measure = "HTTP/2 requests for each CPU second"
	rateHTTP1    measure = "HTTP/1.1 requests a second"
	rateHTTP2    measure = "HTTP/2 requests a second"
	restartSent  measure = "Rolling restart: requests"
	restartLost  measure = "Rolling restart: lost"
)

var columns = []contenderName{ours, peer, serve}

type cell struct {
	measure
	contender contenderName
}

// results has every sample, in ascending order.
type results map[cell][]float64

func (r results) add(m measure, c contenderName, value float64) {
	fmt.Fprintf(os.Stderr, "%s: %s: %s\n", c, m, figure(value))
	r[cell{m, c}] = slices.Sorted(slices.Values(append(r[cell{m, c}], value)))
}

func median(sorted []float64) float64 { return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2 }

func figure(value float64) string {
	if value >= 100 || value == float64(int(value)) {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'f', 1, 64)
}

// print writes a Markdown table.
func (r results) print(out io.Writer) {
	fmt.Fprintf(out, "| Median (range) | %s | %s | %s |\n|---|---|---|---|\n", ours, peer, serve)
	for _, m := range []measure{
		firstAlone, firstBeside, burstCreated, burstAnswers, burstDone, memory, churnSent, churnLost,
		economyHTTP1, economyHTTP2, rateHTTP1, rateHTTP2, restartSent, restartLost,
	} {
		fmt.Fprintf(out, "| %s |", m)
		for _, c := range columns {
			if samples := r[cell{m, c}]; len(samples) > 0 {
				fmt.Fprintf(out, " %s (%s to %s)", figure(median(samples)), figure(samples[0]), figure(samples[len(samples)-1]))
			}
			fmt.Fprint(out, " |")
		}
		fmt.Fprintln(out)
	}
}

// chart draws a panel for each of the main measures, with a bar for each contender's median.
func (r results) chart() []byte {
	const perRow, margin, panelWidth, panelHeight, barHeight, barRoom = 3, 16, 300, 84, 16, 160
	panels := []measure{firstAlone, firstBeside, burstDone, memory, economyHTTP1, economyHTTP2, rateHTTP1, rateHTTP2, restartLost}
	colours := map[contenderName]string{ours: "#0969da", peer: "#9a9fa6", serve: "#d4a72c"}

	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`+"\n",
		perRow*panelWidth+2*margin, len(panels)/perRow*panelHeight+margin)
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	for i, m := range panels {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)"><text y="8" font-weight="bold">%s</text>`+"\n", margin+i%perRow*panelWidth, margin+i/perRow*panelHeight, m)
		measured, longest := slices.DeleteFunc(slices.Clone(columns), func(c contenderName) bool { return len(r[cell{m, c}]) == 0 }), 1.0
		for _, c := range measured {
			longest = max(longest, median(r[cell{m, c}]))
		}
		for row, c := range measured {
			value, y := median(r[cell{m, c}]), (row+1)*barHeight
			length := max(1, int(barRoom*value/longest))
			fmt.Fprintf(&svg, `<rect y="%d" width="%d" height="%d" fill="%s"/><text x="%d" y="%d">%s, %s</text>`+"\n",
				y, length, barHeight-2, colours[c], length+4, y+barHeight-5, figure(value), c)
		}
		svg.WriteString("</g>\n")
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
