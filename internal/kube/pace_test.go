// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"

	. "github.com/onsi/gomega"
)

func TestPacerMakesABusyWritersWorkIndependentOfItsSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		// busy makes every pass that it may for a minute. It returns how many came with no pause, and how many followed.
		busy := func(entries int) (free, paced int) {
			var pacer kube.Pacer
			pacer.Resize("table", entries)
			for ; pacer.Admit("table") == nil; free++ {
				g.Expect(pacer.Admit("another")).To(Succeed())
			}
			for end := time.Now().Add(time.Minute); time.Now().Before(end); {
				if err := pacer.Admit("table"); err != nil {
					<-time.After(verdict.Of(err).RetryAfter)
				} else {
					paced++
				}
			}
			return free, paced
		}
		free, small := busy(100)
		_, large := busy(3000)
		g.Expect(free).To(BeNumerically(">=", 15), "one change must not be slowed")
		g.Expect(large * 3000).To(BeNumerically("~", small*100, small*100/20))
	})
}
