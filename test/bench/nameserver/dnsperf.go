// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build linux

package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"time"
)

// load is what dnsperf saw.
type load struct {
	perSecond      float64
	answered, lost int
	// wrong counts the replies with any code but NOERROR.
	wrong   int
	slowest time.Duration
}

// dnsperf sends a list of queries repeatedly over UDP, from 4 sockets, with 100 in flight. A query counts
// as lost after 1 s.
func dnsperf(ctx context.Context, queries string, duration time.Duration) (load, error) {
	output, err := exec.CommandContext(ctx, "dnsperf", "-s", serverAddress.Addr().String(), "-p", fmt.Sprint(serverAddress.Port()),
		"-d", queries, "-l", fmt.Sprint(duration.Seconds()), "-c", "4", "-q", "100", "-t", "1").CombinedOutput()
	if err != nil {
		return load{}, fmt.Errorf("dnsperf: %w\n%s", err, output)
	}
	return parseLoad(string(output))
}

func parseLoad(output string) (load, error) {
	var missing error
	figure := func(label string) float64 {
		if match := regexp.MustCompile(label + `\s+([\d.]+)`).FindStringSubmatch(output); match != nil {
			if value, err := strconv.ParseFloat(match[1], 64); err == nil {
				return value
			}
		}
		missing = fmt.Errorf("dnsperf gave no figure for %q:\n%s", label, output)
		return 0
	}
	l := load{
		perSecond: figure("Queries per second:"),
		answered:  int(figure("Queries completed:")),
		lost:      int(figure("Queries lost:")),
		slowest:   time.Duration(figure(`Average Latency.*max`) * float64(time.Second)),
	}
	l.wrong = l.answered - int(figure("Response codes:.*NOERROR"))
	return l, missing
}
