// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build linux

package main

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// A good benchmark run has no failures, so it would not reveal a parser that overlooks them.
func TestFailuresAreReadFromTheOutput(t *testing.T) {
	g := NewWithT(t)
	g.Expect(parseLoad(`
  Queries sent:         1000
  Queries completed:    990 (99.00%)
  Queries lost:         10 (1.00%)

  Response codes:       NOERROR 900 (90.91%), NXDOMAIN 90 (9.09%)
  Queries per second:   495.500000

  Average Latency (s):  0.001840 (min 0.000032, max 0.250000)
`)).To(Equal(load{perSecond: 495.5, answered: 990, lost: 10, wrong: 90, slowest: 250 * time.Millisecond}))
	g.Expect(parseLoad("")).Error().To(MatchError(ContainSubstring("no figure")))
}
