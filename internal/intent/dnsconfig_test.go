// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent_test

import (
	"testing"

	. "github.com/onsi/gomega"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
)

func TestZonesAreCanonicalAndDefaultToTailscales(t *testing.T) {
	g := NewWithT(t)
	g.Expect(intent.Zones(&dnsv1alpha1.DNSConfigSpec{})).To(Equal([]string{"ts.net"}))
	g.Expect(intent.Zones(&dnsv1alpha1.DNSConfigSpec{Zones: []string{"vpn.example", " TS.net.", "ts.net"}})).To(Equal([]string{"ts.net", "vpn.example"}))
}
