// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyclass_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
)

func TestPortRangesIncludeBothEnds(t *testing.T) {
	g := NewWithT(t)
	ranges := []proxyv1alpha1.PortRange{{Port: 30005}, {Port: 30000, EndPort: 30002}}
	g.Expect(slices.Collect(proxyclass.Ports(ranges))).To(Equal([]int32{30005, 30000, 30001, 30002}))
	for port, want := range map[int32]bool{29999: false, 30000: true, 30002: true, 30003: false, 30005: true} {
		g.Expect(proxyclass.HasPort(ranges, port)).To(Equal(want), "%d", port)
	}
}
