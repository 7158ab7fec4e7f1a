// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package pause

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/tailnet-operator/tailnet-operator/api"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
)

func TestTheOperatorWaitsForItsCacheAfterAMigration(t *testing.T) {
	g := NewWithT(t)
	showing := func(versions ...string) client.Client {
		builder := fake.NewClientBuilder().WithScheme(api.NewScheme())
		for _, version := range versions {
			builder.WithObjects(&proxyv1alpha1.ProxyGroup{ObjectMeta: metav1.ObjectMeta{Name: "twin", ResourceVersion: version}})
		}
		return builder.Build()
	}
	var u catchUp
	await := func(cache client.Client) error {
		return u.await(t.Context(), kube.Client{Client: cache, Live: showing("10")}, "tailscale")
	}

	g.Expect(await(showing())).To(Succeed(), "it was never held back")
	u.due.Store(true)
	g.Expect(await(showing())).To(MatchError(ContainSubstring(`ProxyGroup "twin"`)))
	g.Expect(await(showing("9"))).To(HaveOccurred())
	g.Expect(await(showing("10"))).To(Succeed())
	g.Expect(await(showing())).To(Succeed(), "it has caught up once")
}
