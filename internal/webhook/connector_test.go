// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package webhook_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
)

var _ = Describe("A Connector", func() {
	// answers returns what the API server says to a spec in YAML, in each of the two API groups.
	answers := func(text string) []error {
		GinkgoHelper()
		var spec proxyv1alpha1.ConnectorSpec
		Expect(yaml.UnmarshalStrict([]byte("{"+text+"}"), &spec)).To(Succeed())
		name := metav1.ObjectMeta{Name: env.Namespace}
		_, own := admit(&proxyv1alpha1.Connector{ObjectMeta: name, Spec: spec})
		_, upstream := admit(&compatv1alpha1.Connector{ObjectMeta: name, Spec: spec})
		return []error{own, upstream}
	}
	const router = "subnetRouter: {advertiseRoutes: [10.0.0.0/8]}"

	It("is admitted with any sound mix of roles", func() {
		for _, spec := range []string{router, router + ", exitNode: true", "appConnector: {}", "exitNode: true, replicas: 2, hostnamePrefix: out"} {
			Expect(answers(spec)).To(HaveEach(Succeed()), spec)
		}
	})

	DescribeTable("is refused in either API group", func(spec, text string) {
		Expect(answers(spec)).To(HaveEach(MatchError(ContainSubstring(text))))
	},
		Entry("with no role", "exitNode: false", "it has no role"),
		Entry("as an app connector that is a subnet router", "appConnector: {}, "+router, "an app connector cannot also be"),
		Entry("as an app connector that is an exit node", "appConnector: {}, exitNode: true", "an app connector cannot also be"),
		Entry("with one hostname for two replicas", "exitNode: true, hostname: out, replicas: 2", "use hostnamePrefix"),
		Entry("with a hostname and a prefix", "exitNode: true, hostname: out, hostnamePrefix: out", "cannot be combined"),
		Entry("with no routes", "subnetRouter: {advertiseRoutes: []}", "at least 1"),
		Entry("with a route that is no network", "subnetRouter: {advertiseRoutes: [10.0.0.1]}", "advertiseRoutes[0]"),
		Entry("with host bits in a route", "appConnector: {routes: [10.0.0.1/8]}", "write 10.0.0.0/8"),
		Entry("with a malformed tag", "exitNode: true, tags: [k8s]", "spec.tags"),
	)
})
