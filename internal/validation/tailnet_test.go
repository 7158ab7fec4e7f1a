// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package validation_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
)

func TestCheckTailnetNamesEachFaultyField(t *testing.T) {
	g := NewWithT(t)
	check := func(spec string) intent.Findings {
		var parsed proxyv1alpha1.TailnetSpec
		g.Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &parsed)).To(Succeed())
		return validation.CheckTailnet(&parsed)
	}
	g.Expect(check("credentials: {secretName: oauth}")).To(BeZero())
	g.Expect(check("credentials: {secretName: ops/oauth}, loginUrl: 'https://'").Errors).
		To(ConsistOf(HaveField("Field", "spec.credentials.secretName"), HaveField("Field", "spec.loginUrl")))
}
