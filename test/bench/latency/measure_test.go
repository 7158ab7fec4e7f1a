// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAppliesCoverTheWindowAtRandom(t *testing.T) {
	g := NewWithT(t)
	const parts, part = 15, 6 * time.Second
	offsets := spread(parts*part, parts)
	g.Expect(offsets).To(HaveLen(parts))
	for i, offset := range offsets {
		g.Expect(offset / part).To(BeEquivalentTo(i))
	}
	g.Expect(spread(parts*part, parts)).NotTo(Equal(offsets))
}
