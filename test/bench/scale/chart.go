// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"bytes"
	"fmt"
	"io"
	"math"

	"github.com/tailnet-operator/tailnet-operator/test/scale"
)

const (
	panelWidth, barHeight, barRoom = 290, 16, 140
	labelWidth, margin             = 70, 16
	ourColour, theirColour         = "#0969da", "#9a9fa6"
)

// chart draws what creating Ingresses costs: a panel for each quantity, with a bar for each operator and size.
func chart(sizes []int, ours, theirs series) []byte {
	const columns = 3
	quantities := []quantity{elapsed, writes, written, calls, cpu, memory}
	panelHeight := 2*margin + len(sizes)*(2*barHeight+margin/2)
	width, height := columns*panelWidth+2*margin, 3*margin+len(quantities)/columns*panelHeight

	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`+"\n", width, height)
	fmt.Fprintf(&svg, `<rect width="100%%" height="100%%" fill="white"/>`+"\n")
	fmt.Fprintf(&svg, `<text x="%d" y="%d" font-size="14">Creating N HA Ingresses: <tspan fill="%s">■</tspan> tailnet-operator, `+
		`<tspan fill="%s">■</tspan> upstream. Shorter is better.</text>`+"\n", margin, 3*margin/2, ourColour, theirColour)
	for i, q := range quantities {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`+"\n", margin+i%columns*panelWidth, 3*margin+i/columns*panelHeight)
		panel(&svg, row{step: scale.CreateIngresses, quantity: q}, sizes, ours, theirs)
		svg.WriteString("</g>\n")
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}

func panel(svg io.Writer, r row, sizes []int, ours, theirs series) {
	longest := math.SmallestNonzeroFloat64
	for _, n := range sizes {
		our, _, _ := r.figure(ours[n])
		their, _, _ := r.figure(theirs[n])
		longest = max(longest, our, their)
	}
	fmt.Fprintf(svg, `<text y="%d" font-weight="bold">%s</text>`+"\n", margin/2, r.quantity.name)
	bar := func(y int, results scale.Results, colour string) {
		if value, text, measured := r.figure(results); measured {
			length := max(1, int(barRoom*value/longest))
			fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/><text x="%d" y="%d">%s</text>`+"\n",
				labelWidth, y, length, barHeight-2, colour, labelWidth+length+4, y+barHeight-5, text)
		}
	}
	for i, n := range sizes {
		y := margin + i*(2*barHeight+margin/2)
		fmt.Fprintf(svg, `<text y="%d">N = %d</text>`+"\n", y+barHeight-5, n)
		bar(y, ours[n], ourColour)
		bar(y+barHeight, theirs[n], theirColour)
	}
}
