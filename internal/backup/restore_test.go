// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package backup

import (
	"testing"

	. "github.com/onsi/gomega"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
)

func TestCheckCRDs(t *testing.T) {
	g, mapper := NewWithT(t), apimeta.NewDefaultRESTMapper(nil)
	g.Expect(checkCRDs(mapper, Backup{})).To(MatchError(ContainSubstring("install tailnet-operator first")))

	for _, k := range ownerKinds {
		if k.Group != compatv1alpha1.GroupVersion.Group {
			mapper.Add(k.GroupVersionKind, apimeta.RESTScopeRoot)
		}
	}
	g.Expect(checkCRDs(mapper, Backup{})).To(Succeed())
	original := kind{GroupVersionKind: compatv1alpha1.GroupVersion.WithKind("Connector")}.named("", "router")
	g.Expect(checkCRDs(mapper, Backup{Objects: []*unstructured.Unstructured{original}})).
		To(MatchError(ContainSubstring("with the tailscale.com API group")))
}

func TestRelocateMovesCredentials(t *testing.T) {
	saved := Backup{
		Origin:  Origin{ProxyNamespace: "tailscale", Credentials: types.NamespacedName{Namespace: "old", Name: "oauth"}},
		Objects: []*unstructured.Unstructured{namespaceKind.named("", "tailscale"), secretKind.named("old", "oauth"), secretKind.named("old", "other")},
	}
	here := Origin{ProxyNamespace: "tailscale", Credentials: types.NamespacedName{Namespace: "new", Name: "renamed"}}
	NewWithT(t).Expect(relocate(saved, here)).To(HaveExactElements(
		namespaceKind.named("", "new"), secretKind.named("new", "other"), secretKind.named("new", "renamed")))
}

func TestPlainTextReadsUTF16(t *testing.T) {
	NewWithT(t).Expect(plainText([]byte("\xff\xfea\x00\r\x00\n\x00"))).To(Equal("a\n"))
}
