// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package clusterdns_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/internal/clusterdns"
)

func TestMentions(t *testing.T) {
	for text, want := range map[string]bool{
		"ts.net:53 {\n  forward . 10.96.0.5:53\n}":     true,
		"dns://TS.NET. {\r\n forward . 10.96.0.5\r\n}": true,
		`{"ts.net": ["10.96.0.5"]}`:                    true,
		"ts.net {\n  forward . 10.96.0.50\n}":          false,
		"pets.net {\n  forward . 10.96.0.5\n}":         false,
		"# ts.net {\n#  forward . 10.96.0.5\n# }":      false,
	} {
		NewWithT(t).Expect(clusterdns.Mentions(text, "ts.net", "10.96.0.5")).To(Equal(want), text)
	}
}
