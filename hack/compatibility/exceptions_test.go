// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestExcuse(t *testing.T) {
	g := NewWithT(t)
	unexcused, unused := excuse([]change{"allowed", "new"}, []exception{{Reason: "harmless", Changes: []change{"allowed", "undone"}}})
	g.Expect(unexcused).To(Equal([]change{"new"}))
	g.Expect(unused).To(Equal([]change{"undone"}))
}

func TestReadExceptionsRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"- {changes: [a]}":           "entry 1 needs a reason",
		"- {reason: r}":              "at least one change",
		"- {reason: r, change: [a]}": `unknown field "change"`,
	} {
		g, path := NewWithT(t), filepath.Join(t.TempDir(), "exceptions.yaml")
		g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
		g.Expect(readExceptions(path)).Error().To(MatchError(ContainSubstring(want)), text)
	}
}
