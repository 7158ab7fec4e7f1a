// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package lifecycle

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/test/peer"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox/internal/layout"
)

// This notices a new version of Tailscale whose manifest is laid out differently.
func TestThePeerIsPointedAtTheSandbox(t *testing.T) {
	g := NewWithT(t)
	objects, err := peer.Manifest()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(pointAtSandbox(objects)).To(Succeed())
	g.Expect(json.Marshal(objects)).To(And(
		ContainSubstring(`{"name":"OPERATOR_LOGIN_SERVER","value":%q}`, layout.TailnetURL),
		ContainSubstring(`"client_secret":%q`, layout.PeerClientSecret),
	))
	g.Expect(pointAtSandbox(nil)).To(MatchError(ContainSubstring("OPERATOR_LOGIN_SERVER")))
}
