// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("The samples", func() {
	It("are admitted as the same objects when saved with CRLF, a byte order mark or empty documents", fixture.Long, func() {
		files, err := filepath.Glob("../config/samples/*.yaml")
		Expect(err).NotTo(HaveOccurred())
		// apply dry-runs each file after passing it through change, and returns the objects that the API server
		// would store, and its warnings.
		apply := func(change func(string) string) []string {
			GinkgoHelper()
			dir := GinkgoT().TempDir()
			for _, file := range files {
				if name := filepath.Base(file); name != "kustomization.yaml" {
					text, err := os.ReadFile(file)
					Expect(err).NotTo(HaveOccurred())
					Expect(os.WriteFile(filepath.Join(dir, name), []byte(change(string(text))), 0o600)).To(Succeed())
				}
			}
			objects, warnings, err := env.Kubectl("", "apply", "--dry-run=server", "-n", env.Namespace, "-f", dir,
				"-o", `jsonpath={range .items[*]}{.metadata.annotations.kubectl\.kubernetes\.io/last-applied-configuration}{end}`)
			Expect(err).NotTo(HaveOccurred())
			return strings.Split(objects+warnings, "\n")
		}

		clean := apply(func(text string) string { return text })
		Expect(len(clean)).To(BeNumerically(">=", len(files)))
		crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
		empties := func(text string) string {
			return "---\n---\n" + strings.ReplaceAll(text, "\n---\n", "\n---\n# nothing\n---\n") + "---\n\n---\n"
		}
		for name, change := range map[string]func(string) string{
			"CRLF": crlf, "a byte order mark": func(text string) string { return "\ufeff" + text }, "empty documents": empties,
			"all three": func(text string) string { return "\ufeff" + crlf(empties(text)) },
		} {
			Expect(apply(change)).To(Equal(clean), name)
		}
	})
})
