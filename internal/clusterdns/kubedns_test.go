// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package clusterdns_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/internal/clusterdns"
)

func with(g Gomega, domains clusterdns.StubDomains, stub clusterdns.Stub) clusterdns.StubDomains {
	added, err := domains.With(stub)
	g.Expect(err).NotTo(HaveOccurred())
	return added
}

func TestOtherStubDomainsKeepTheirBytes(t *testing.T) {
	g := NewWithT(t)
	const ours = `{"ts.net":["10.96.0.53"]}`
	for text, want := range map[string]string{
		"": ours, "\n": ours, "{}": ours, " { }\n": ours,
		"{\r\n  \"z.example\" : [\"192.0.2.1\"],\r\n  \"a.example\": []\r\n}\r\n": `{"ts.net":["10.96.0.53"],"z.example":["192.0.2.1"],"a.example":[]}`,
	} {
		original := clusterdns.StubDomains{Text: text}
		added := with(g, original, stub)
		g.Expect(added.Text).To(MatchJSON(want))
		g.Expect(with(g, added, stub)).To(Equal(added))
		g.Expect(with(g, added, moved)).To(Equal(with(g, original, moved)))
		g.Expect(added.Without()).To(Equal(original))
	}
}

func TestOurStubDomainIsFoundAfterARewrite(t *testing.T) {
	g := NewWithT(t)
	for _, text := range []string{"", "{}", `{"b.example": []}`} {
		domains := with(g, clusterdns.StubDomains{Text: text}, stub)
		domains.Text = `{"a.example":["192.0.2.1"],"ts.net":["10.96.0.53"]}`
		g.Expect(domains.Without()).To(Equal(clusterdns.StubDomains{Text: `{"a.example":["192.0.2.1"]}`}))

		domains.Text = `{ "a.example": [] }`
		g.Expect(with(g, domains, stub).Text).To(Equal(`{"ts.net": ["10.96.0.53"],  "a.example": [] }`))
	}
}

func TestStubDomainsThatAreNotOursToEditAreLeftAlone(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]string{
		`{"TS.net.": ["192.0.2.1"]}`: "already has the zone ts.net", `{"ts.net": ["10.96.0.53"]}`: "already has the zone ts.net",
		`{"a": `: "not a JSON object", `null`: "not a JSON object", `{"a": "192.0.2.1"}`: "not a JSON object",
	} {
		got, err := clusterdns.StubDomains{Text: text}.With(stub)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
		g.Expect(got).To(Equal(clusterdns.StubDomains{Text: text}))
	}
}
