// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package clusterdns_test

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coredns/caddy/caddyfile"
	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/internal/clusterdns"
)

const (
	begin = "# BEGIN tailnet-operator: edits up to END are undone\n"
	end   = "# END tailnet-operator\n"
	block = begin + "ts.net:53 {\n    errors\n    forward . 10.96.0.53:53\n}\n" + end
	root  = ".:53 {\n    forward . /etc/resolv.conf\n}\n"
)

var (
	stub  = clusterdns.Stub{Zones: []string{"ts.net"}, Nameserver: netip.MustParseAddr("10.96.0.53")}
	moved = clusterdns.Stub{Zones: []string{"ts.net", "vpn.example"}, Nameserver: netip.MustParseAddr("fd00::53")}

	// importsCustom says, for each Corefile in testdata, whether it imports coredns-custom.
	importsCustom = map[string]bool{"kubeadm": false, "eks": false, "aks": true, "k3s": true}
)

func sample(g Gomega, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	g.Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func parse(g Gomega, text string) clusterdns.Corefile {
	corefile, err := clusterdns.ParseCorefile(text)
	g.Expect(err).NotTo(HaveOccurred(), text)
	return corefile
}

func TestOnlyOurBlockChanges(t *testing.T) {
	for name, custom := range importsCustom {
		plain := sample(NewWithT(t), name)
		for variant, text := range map[string]string{
			"plain": plain, "CRLF": strings.ReplaceAll(plain, "\n", "\r\n"), "BOM": "\ufeff" + plain, "no final newline": strings.TrimSpace(plain),
		} {
			t.Run(name+" "+variant, func(t *testing.T) {
				g := NewWithT(t)
				corefile := parse(g, text)
				g.Expect(corefile.HasServer()).To(BeTrue())
				g.Expect(corefile.ImportsCustom).To(Equal(custom))
				g.Expect(corefile.Check(stub)).To(Succeed())

				added := corefile.With(stub)
				g.Expect(strings.Replace(added, block, "", 1)).To(Equal(text))
				g.Expect(parse(g, added).Check(stub)).To(Succeed())
				g.Expect(parse(g, added).With(stub)).To(Equal(added))
				g.Expect(parse(g, added).With(moved)).To(Equal(corefile.With(moved)))

				// CoreDNS's own parser would look for the imported files.
				servers, err := caddyfile.Parse("Corefile", strings.NewReader(strings.ReplaceAll(added, "import ", "# ")), nil)
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(servers).To(ContainElements(HaveField("Keys", ConsistOf("ts.net:53")), HaveField("Keys", ConsistOf(".:53"))))

				removed, had := clusterdns.RemoveBlock(added)
				g.Expect(had).To(BeTrue())
				g.Expect(removed).To(Equal(text))
				_, had = clusterdns.RemoveBlock(text)
				g.Expect(had).To(BeFalse())
			})
		}
	}
}

func TestOurBlockIsMendedWhereItWasMovedTo(t *testing.T) {
	g := NewWithT(t)
	g.Expect(parse(g, root+begin+"edited {\n"+end+"# tail").With(stub)).To(Equal(root + block + "# tail"))
}

func TestOurBlockListensOnThePortOfTheRootZone(t *testing.T) {
	g := NewWithT(t)
	g.Expect(parse(g, "corp.example:54 {\n}\ndns://.:8053 {\n}\n").With(moved)).
		To(ContainSubstring("ts.net:8053 vpn.example:8053 {\n    errors\n    forward . [fd00::53]:53\n}\n"))
	g.Expect(parse(g, ". {\n}\n").With(stub)).To(HavePrefix(block))
}

func TestAZoneOfSomeoneElsesIsFound(t *testing.T) {
	g := NewWithT(t)
	for _, theirs := range []string{
		"ts.net {\n}", "TS.net.:53 {\n}", "dns://ts.net:53 {\n}", "a.example ts.net {\n}", "a.example,\nts.net {\n}", `"ts.net" {` + "\n}",
		"net {\n  forward ts.net 192.0.2.1\n}",
	} {
		g.Expect(parse(g, block+root+theirs).Check(stub)).To(MatchError(clusterdns.ZoneError{Zone: "ts.net"}), theirs)
	}
	for _, theirs := range []string{"hats.net {\n}", "corp.ts.net {\n}", "# ts.net {", "a.example {\n  log ts.net\n}"} {
		g.Expect(parse(g, block+root+theirs).Check(stub)).To(Succeed(), theirs)
	}
}

func TestABrokenCorefileIsRefused(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]string{
		".:53 {\n": "not closed", root + "}": "line 4 closes", begin + root: "is missing", root + end: "line 4 has a stray", block + block: "stray",
	} {
		_, err := clusterdns.ParseCorefile(text)
		g.Expect(err).To(MatchError(ContainSubstring(want)), text)
	}
	for _, text := range []string{"", block, "import other/*\n", "(snippet) {\n  errors\n}\n"} {
		g.Expect(parse(g, text).HasServer()).To(BeFalse(), text)
	}
	removed, _ := clusterdns.RemoveBlock(block + ".:53 {")
	g.Expect(removed).To(Equal(".:53 {"))
}

func FuzzCorefile(f *testing.F) {
	for name := range importsCustom {
		f.Add(sample(NewWithT(f), name))
	}
	f.Add("\ufeff" + root + block)
	f.Fuzz(func(t *testing.T, text string) {
		corefile, err := clusterdns.ParseCorefile(text)
		if err != nil {
			return
		}
		g, added := NewWithT(t), corefile.With(stub)
		g.Expect(parse(g, added).With(stub)).To(Equal(added))
		g.Expect(parse(g, added).Without()).To(Equal(corefile.Without()))
		if !strings.Contains(text, "# BEGIN") {
			g.Expect(corefile.Without()).To(Equal(text))
		}
	})
}
