// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package webhook_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("A Tailnet", func() {
	It("is refused in either API group for a login URL that is none", func() {
		name := metav1.ObjectMeta{Name: env.Namespace}
		spec := proxyv1alpha1.TailnetSpec{LoginURL: "ftp://127.0.0.1", Credentials: proxyv1alpha1.TailnetCredentials{SecretName: "oauth"}}
		for _, obj := range []client.Object{&proxyv1alpha1.Tailnet{ObjectMeta: name, Spec: spec}, &compatv1alpha1.Tailnet{ObjectMeta: name, Spec: spec}} {
			_, err := admit(obj)
			Expect(faultyFields(err)).To(ConsistOf("spec.loginUrl"))
		}
	})

	DescribeTable("cannot be changed in a ProxyGroup or a Connector", func(from, to string) {
		group, connector := env.IngressGroup(env.Namespace, 0).Object, fixture.Connector(env.Namespace, "10.0.0.0/8")
		group.Spec.Tailnet, connector.Spec.Tailnet, connector.Spec.Replicas = from, from, new(int32(0))
		env.Create(group, connector)
		refused := MatchError(ContainSubstring("the tailnet cannot be changed"))
		Expect(env.TryEdit(group, func() { group.Spec.Tailnet = to })).To(refused)
		Expect(env.TryEdit(connector, func() { connector.Spec.Tailnet = to })).To(refused)
		env.Edit(group, func() { group.Spec.HostnamePrefix = "edge" })
		env.Edit(connector, func() { connector.Spec.ExitNode = true })
	},
		Entry("from the operator's own", "", "a"),
		Entry("to the operator's own", "a", ""),
		Entry("from one to another", "a", "b"),
	)
})
