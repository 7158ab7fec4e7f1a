// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/internal/intent"
)

func TestALoginServerIsTidied(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]string{" control.example/\n": "https://control.example", "http://control.example:8080/a/": "http://control.example:8080/a"} {
		g.Expect(intent.ParseLoginServer(text)).To(HaveField("String()", want))
	}
	g.Expect(intent.ParseLoginServer(" ")).To(BeNil())
}
