// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent_test

import (
	"testing"

	. "github.com/onsi/gomega"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
)

func TestALoginServerIsTidied(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]string{" control.example/\n": "https://control.example", "http://control.example:8080/a/": "http://control.example:8080/a"} {
		g.Expect(intent.ParseLoginServer(text)).To(HaveField("String()", want))
	}
	g.Expect(intent.ParseLoginServer(" ")).To(BeNil())
}

func TestCheckTailnetNamesEachFaultyField(t *testing.T) {
	g := NewWithT(t)
	check := func(spec string) intent.Findings {
		return intent.CheckTailnet(&decode[proxyv1alpha1.Tailnet](g, "", spec).Spec)
	}
	g.Expect(check("credentials: {secretName: oauth}")).To(BeZero())
	g.Expect(check("credentials: {secretName: ops/oauth}, loginUrl: 'https://'").Errors).
		To(ConsistOf(HaveField("Field", "spec.credentials.secretName"), HaveField("Field", "spec.loginUrl")))
}
