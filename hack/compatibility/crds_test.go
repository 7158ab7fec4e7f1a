// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func fromYAML[T any](g Gomega, text string) T {
	var value T
	g.Expect(yaml.UnmarshalStrict([]byte(text), &value)).To(Succeed())
	return value
}

func TestCompareCRDs(t *testing.T) {
	version := func(fields string) string { return "a: {versions: [{name: v1, " + fields + "}]}" }
	for _, test := range []struct{ was, now, want string }{
		{"a: {}", "{a: {}, b: {}}", ""},
		{"a: {}", "a: {names: {shortNames: [x], categories: [z]}, versions: [{name: v1}]}", ""},
		{version(""), version("served: true, subresources: {scale: {specReplicasPath: .spec.n}}"), ""},

		{"a: {}", "b: {}", "CRD a: removed"},
		{"a: {scope: Cluster}", "a: {scope: Namespaced}", `CRD a: scope changed from "Cluster" to "Namespaced"`},
		{"a: {names: {kind: A}}", "a: {names: {kind: B}}", `CRD a: kind changed from "A" to "B"`},
		{"a: {names: {shortNames: [x, z]}}", "a: {names: {shortNames: [z]}}", `CRD a: short name "x" removed`},
		{"a: {names: {categories: [x]}}", "a: {}", `CRD a: category "x" removed`},
		{version(""), "a: {versions: [{name: v2}]}", "CRD a v1: removed"},
		{version("served: true"), version("served: false"), "CRD a v1: no longer served"},
		{version("subresources: {status: {}}"), version(""), "CRD a v1: status subresource changed from {} to none"},
		{
			version("subresources: {scale: {specReplicasPath: .a, statusReplicasPath: .b}}"), version(""),
			`CRD a v1: scale subresource changed from {"specReplicasPath":".a","statusReplicasPath":".b"} to none`,
		},
		{version("selectableFields: [{jsonPath: .a}]"), version(""), `CRD a v1: selectable field {"jsonPath":".a"} removed`},
		{version("schema: {openAPIV3Schema: {properties: {spec: {}}}}"), version("schema: {openAPIV3Schema: {}}"), "CRD a v1 .spec: removed"},
	} {
		g := NewWithT(t)
		g.Expect(compareCRDs(fromYAML[crds](g, test.was), fromYAML[crds](g, test.now))).To(beOnly("", test.want), "from %s to %s", test.was, test.now)
	}
}

// beOnly matches the one change prefix+want, or no change if want is empty.
func beOnly(prefix, want string) OmegaMatcher {
	if want == "" {
		return BeEmpty()
	}
	return ConsistOf(change(prefix + want))
}
