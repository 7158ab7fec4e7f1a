// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package names_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/tailnet-operator/tailnet-operator/internal/names"
)

// objectName generates valid Kubernetes names, many of them near a length limit.
var objectName = rapid.Custom(func(t *rapid.T) string {
	length := rapid.OneOf(rapid.IntRange(1, 253), rapid.IntRange(50, 66)).Draw(t, "length")
	const label = `[ab0]([ab0-]{0,12}[ab0])?`
	name := rapid.StringMatching(label+`(\.`+label+`){0,3}`).Draw(t, "name")
	if rapid.Bool().Draw(t, "dotless") {
		name = strings.ReplaceAll(name, ".", "-")
	}
	return strings.TrimRight(strings.Repeat(name, length)[:length], ".-")
})

func TestNamesNeverChange(t *testing.T) {
	g := NewWithT(t)
	g.Expect(names.Digest("abc")).To(Equal("ba7816bf"))
	g.Expect(names.WithDigest("ts-shop.web", "abc", 17)).To(Equal("ts-shop-ba7816bf"))
	g.Expect(names.Hostname("a.b")).To(Equal("a-b-" + names.Digest("a.b")))
	long := strings.Repeat("a", 64)
	g.Expect(names.LabelValue(long)).To(Equal(long[:54] + "-ffe054fe"))
}

func TestDerivedNamesAreValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		name, limit := objectName.Draw(t, "name"), rapid.IntRange(10, 63).Draw(t, "limit")
		for _, label := range []string{names.DNSLabel(name, limit), names.WithDigest(name, "identity", limit)} {
			g.Expect(validation.IsDNS1123Label(label)).To(BeEmpty())
			g.Expect(len(label)).To(BeNumerically("<=", limit))
		}
		g.Expect(validation.IsDNS1123Label(names.Hostname(name))).To(BeEmpty())
		g.Expect(validation.IsValidLabelValue(names.LabelValue(name))).To(BeEmpty())
	})
}

func TestOnlyNamesThatDoNotFitAreChanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, name := NewWithT(t), objectName.Draw(t, "name")
		kept := []bool{names.Hostname(name) == name, names.LabelValue(name) == name}
		fits := []bool{len(validation.IsDNS1123Label(name)) == 0, len(validation.IsValidLabelValue(name)) == 0}
		g.Expect(kept).To(Equal(fits))
	})
}

func TestNamesThatDifferInWhatIsLostStayApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, stem := NewWithT(t), objectName.Draw(t, "stem")
		for _, derive := range []func(string) string{names.Hostname, names.LabelValue} {
			g.Expect(derive(stem + "x")).NotTo(Equal(derive(stem + "y")))
			g.Expect(derive(stem + ".x")).NotTo(Equal(derive(stem + "-x")))
		}
	})
}
