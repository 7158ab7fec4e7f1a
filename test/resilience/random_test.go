// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package resilience

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var (
	firstSeed = flag.Uint64("seed", 1, "The seed of the first random history. Each further one has the next.")
	histories = flag.Uint64("histories", 2, "How many random histories to play.")
	steps     = flag.Int("steps", 60, "The length of each random history.")
)

const (
	// quickSweep leaves gaps, between its lists and the registrar's, that are longer than quietPeriod.
	quickSweep = "--sweep-interval=2s"
	// restPeriod is how long the manager must write nothing. It spans a sweep.
	restPeriod = 2500 * time.Millisecond
	// lull ends a head start. Faults can keep the manager calling for ever, and so maxHeadStart does too.
	lull         = 150 * time.Millisecond
	maxHeadStart = time.Second
)

var _ = Describe("A random history", func() {
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		It(fmt.Sprintf("with seed %d leaves just what its objects call for, and then nothing", seed), func() {
			h := newHistory(seed, *steps)
			AddReportEntry("history", ReportEntryVisibilityFailureOrVerbose,
				fmt.Sprintf("make test-random SEED=%d HISTORIES=1 STEPS=%d\n%s", seed, *steps, lines(h.steps)))
			s := newStage(either(h.sweeps, noSweep, quickSweep))
			s.put(anchor)
			s.catchUp()
			for _, next := range h.steps {
				GinkgoWriter.Println(time.Now().Format(time.StampMilli), next)
				next.do(s)
				s.giveHeadStart(next.headStart)
			}

			By("lifting the faults")
			s.catchUp()
			s.settle(func(seen facts) error {
				if wire.read().sinceWrite < restPeriod {
					return cmp.Or(s.world.expect().check(seen), errors.New("the manager goes on writing"))
				}
				return s.world.expect().check(seen)
			})

			s.deviceWatch.check(s.world)
			Expect(s.neighbour.Keys()).To(BeEmpty())
			Expect(s.neighbour.Services()).To(BeEmpty())

			By("deleting everything")
			s.removeAll()
			s.settle(s.world.expect().check)
			s.expectCopiesUntouched()
		})
	}
})

// giveHeadStart waits until the manager has made a number of writes, or seems to have no more to make.
func (s *stage) giveHeadStart(writes int) {
	GinkgoHelper()
	if writes == 0 {
		return
	}
	goal, began := wire.read().writes+writes, time.Now()
	s.await(func(now reading) error {
		_ = s.save() // settle reports what is never saved
		return either(now.writes >= goal || now.silence >= lull || time.Since(began) >= maxHeadStart, errors.New("the manager is still writing"), nil)
	})
}
