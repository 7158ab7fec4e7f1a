// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
)

func TestReplicasOfALongPrefixGetHostnamesOfTheirOwn(t *testing.T) {
	group := &proxyv1alpha1.ProxyGroup{Spec: proxyv1alpha1.ProxyGroupSpec{HostnamePrefix: strings.Repeat("a", 62)}}
	NewWithT(t).Expect(intent.ReplicaHostname(group, 10)).To(And(MatchRegexp(`^[a-z0-9-]{1,63}$`), Not(Equal(intent.ReplicaHostname(group, 11)))))
}
