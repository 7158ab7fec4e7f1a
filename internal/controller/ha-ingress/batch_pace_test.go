// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestTheBatchesOfABurstCostInProportionToIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// listed registers objects that arrive at 25 a second, and returns the entries in all the lists that this takes.
		listed := func(objects int) (entries int) {
			pace, began := newBatchPace(), time.Now()
			for registered := 0; registered < objects; {
				<-time.After(max(pace.delay(), batchGap))
				arrived := min(objects, int(time.Since(began)/(40*time.Millisecond)))
				entries += registered
				registered += pace.start(arrived-registered, arrived)
			}
			return entries
		}
		NewWithT(t).Expect(listed(3000)).To(BeNumerically("<", 7*listed(500)))
	})
}

func TestATrickleOfChangesIsNotSlowedByALargeTailnet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pace := newBatchPace()
		for range 4 * freeBatches {
			NewWithT(t).Expect(pace.delay()).To(BeNumerically("<=", batchInterval))
			<-time.After(pace.delay())
			pace.start(3, 3000)
		}
	})
}
