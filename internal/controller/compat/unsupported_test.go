// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package compat_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var _ = Describe("A kind of tailscale.com that we lack", func() {
	DescribeTable("is refused by name",
		func(ctx SpecContext, kind string) {
			obj := &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "tailscale.com/v1alpha1", "kind": kind,
				"metadata": map[string]any{"name": env.Namespace}, "spec": map[string]any{"replicas": int64(1)},
			}}
			Expect(env.Client.Create(ctx, obj)).To(MatchError(ContainSubstring("tailnet-operator does not support " + kind)))
		},
		Entry("Recorder", "Recorder"),
		Entry("PeerRelay", "PeerRelay"),
	)
})
