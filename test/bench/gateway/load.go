// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
)

// summary matches the lines of h2load that count the requests, if every one got a 2xx.
var summary = regexp.MustCompile(`(\d+) succeeded, 0 failed, 0 errored, 0 timeout\nstatus codes: \d+ 2xx, 0 3xx, 0 4xx, 0 5xx`)

// measureLoad runs h2load on the laptop, with 32 requests under way.
func (s *stage) measureLoad(ctx context.Context, c *contender) error {
	if err := s.runLoad(ctx, c, rateHTTP1, economyHTTP1, "--h1", "--clients=32", c.loadURL()); err != nil || c.gateway == nil {
		return err
	}
	return s.runLoad(ctx, c, rateHTTP2, economyHTTP2, "--clients=4", "--max-concurrent-streams=8", fmt.Sprintf("https://%s:%d/load", c.host, httpsPort))
}

func (s *stage) runLoad(ctx context.Context, c *contender, rate, economy measure, args ...string) error {
	cpu := func() (float64, error) {
		if c.program == "" {
			return 0, nil
		}
		used, err := s.usageOf(c)
		return used.cpu, err
	}
	before, err := cpu()
	if err != nil {
		return err
	}
	output, err := s.cluster.Sandbox.Laptop().Command(ctx, "h2load", append(args, fmt.Sprint("--duration=", int(s.duration.Seconds())))...).CombinedOutput()
	counted := summary.FindSubmatch(output)
	if err != nil || counted == nil {
		return fmt.Errorf("h2load failed, or a request did:\n%s", output)
	}
	after, err := cpu()
	requests, _ := strconv.ParseFloat(string(counted[1]), 64) // It has only digits.
	if s.results.add(rate, c.name, requests/float64(int(s.duration.Seconds()))); c.program != "" {
		s.results.add(economy, c.name, requests/(after-before))
	}
	return err
}
