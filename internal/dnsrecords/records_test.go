// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package dnsrecords_test

import (
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
)

var addr = netip.MustParseAddr

func TestFormatIsSortedAndSplitByFamily(t *testing.T) {
	g := NewWithT(t)
	g.Expect(dnsrecords.Records{}.Marshal()).To(Equal(`{"version":"v1alpha1","ip4":{}}`))
	g.Expect(dnsrecords.Records{
		"b.ts.net": {addr("fd00::1"), addr("10.0.0.10"), addr("10.0.0.9")},
		"a.ts.net": {addr("10.0.0.1")},
	}.Marshal()).To(Equal(
		`{"version":"v1alpha1","ip4":{"a.ts.net":["10.0.0.1"],"b.ts.net":["10.0.0.9","10.0.0.10"]},"ip6":{"b.ts.net":["fd00::1"]}}`))
}

func TestParseMergesSpellingsOfOneName(t *testing.T) {
	NewWithT(t).Expect(dnsrecords.Parse([]byte(
		`{"version":"v1alpha1","ip4":{"A.ts.net.":["10.0.0.1"],"a.ts.net":["10.0.0.1"]},"ip6":{"a.TS.net":["fd00::1"]},"later":1}`,
	))).To(Equal(dnsrecords.Records{"a.ts.net": {addr("10.0.0.1"), addr("fd00::1")}}))
}

var badFiles = map[string]string{
	``:                            "not a records file",
	`{"version":"v1alpha1","ip4"`: "not a records file",
	`null`:                        "version",
	`{"version":"v2"}`:            `"v2"`,
	`{"version":"v1alpha1","ip4":{"a b":["10.0.0.1"]}}`:           "not a DNS name",
	`{"version":"v1alpha1","ip4":{"a":["10.0.0.1"],"b":["ten"]}}`: `"ten"`,
	`{"version":"v1alpha1","ip4":{"a":["fd00::1"]}}`:              "family",
	`{"version":"v1alpha1","ip6":{"a":["10.0.0.1"]}}`:             "family",
	`{"version":"v1alpha1","ip6":{"a":["fe80::1%eth0"]}}`:         "eth0",
}

func TestParseTakesNothingFromABadFile(t *testing.T) {
	for text, want := range badFiles {
		NewWithT(t).Expect(dnsrecords.Parse([]byte(text))).Error().To(MatchError(ContainSubstring(want)), text)
	}
}

func TestZoneOfMatchesWholeLabels(t *testing.T) {
	for name, want := range map[string]string{
		"ts.net": "ts.net", "a.ts.net": "ts.net", "a.corp.ts.net": "corp.ts.net", "hats.net": "", "net": "", "ts.net.example": "", "": "",
	} {
		NewWithT(t).Expect(dnsrecords.ZoneOf(name, []string{"corp.ts.net", "ts.net"})).To(Equal(want), name)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"version":"v1alpha1","ip4":{"A.ts.net.":["10.0.0.2","10.0.0.1"]},"ip6":{"b.ts.net":["fd00::1"]}}`))
	for text := range badFiles {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		records, err := dnsrecords.Parse(data)
		if err != nil {
			return
		}
		g := NewWithT(t)
		again, err := dnsrecords.Parse([]byte(records.Marshal()))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(again).To(HaveLen(len(records)))
		size := len(`{"version":"v1alpha1","ip4":{},"ip6":{}}`)
		for name, addresses := range records {
			g.Expect(again[name]).To(ConsistOf(addresses))
			size += dnsrecords.Size(name, addresses)
		}
		g.Expect(len(records.Marshal())).To(BeNumerically("<=", size))
	})
}
