// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package reconciler_test

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
)

func TestRebuildLimiterMakesABusyWritersWorkIndependentOfItsSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		// busy makes every pass that it may for a minute. It returns how many came with no pause, and how many followed.
		busy := func(entries int, unhurried bool) (free, paced int) {
			limiter := reconciler.RebuildLimiter{Unhurried: unhurried}
			limiter.Resize("table", entries)
			for ; limiter.Delay("table") == 0; free++ {
				g.Expect(limiter.Delay("another")).To(BeZero())
			}
			for end := time.Now().Add(time.Minute); time.Now().Before(end); {
				if delay := limiter.Delay("table"); delay > 0 {
					<-time.After(delay)
				} else {
					paced++
				}
			}
			return free, paced
		}
		free, small := busy(100, false)
		_, large := busy(3000, false)
		_, records := busy(100, true)
		g.Expect(records).To(BeNumerically("~", small/5, 2))
		g.Expect(free).To(BeNumerically(">=", 15), "one change must not be slowed")
		g.Expect(large * 3000).To(BeNumerically("~", small*100, small*100/20))
	})
}
