// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

var options = intent.Options{IngressClass: "tailscale"}

// decode reads an object "shop/web" with a spec. Its annotations are in YAML too, with "~" for our prefix.
func decode[T any](g Gomega, annotations, spec string) *T {
	obj := new(T)
	text := fmt.Sprintf("{metadata: {namespace: shop, name: web, annotations: {%s}}, spec: {%s}}",
		strings.ReplaceAll(annotations, "~", "tailscale.com/"), spec)
	g.Expect(yaml.UnmarshalStrict([]byte(text), obj)).To(Succeed())
	return obj
}

// finding is an object with exactly one error or warning, which contains text.
type finding struct{ annotations, spec, text string }

func (f finding) expectError(g Gomega, got intent.Findings) {
	g.Expect(got.Errors).To(ConsistOf(MatchError(ContainSubstring(f.text))), "%v", f)
	g.Expect(verdict.Of(got.Err()).Reason).To(Equal(meta.ReasonInvalid))
}

func (f finding) expectWarning(g Gomega, got intent.Findings) {
	g.Expect(got.Err()).NotTo(HaveOccurred(), "%v", f)
	g.Expect(got.Messages()).To(ConsistOf(ContainSubstring(f.text)), "%v", f)
}
