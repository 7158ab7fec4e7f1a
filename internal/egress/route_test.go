// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package egress

import (
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

func TestTheVerdictOfARoute(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*View)
		want string
	}{
		"no replica is up":          {func(v *View) { v.Replicas = nil }, "no replica"},
		"the entry is not loaded":   {func(v *View) { v.Replicas[0].applied = nil }, "waiting for the replicas"},
		"the entry is forwarded":    {func(*View) {}, "forwards to db.example.com"},
		"its slice was refused":     {func(v *View) { v.Members[0].Obstacle = verdict.Stall(meta.ReasonRejected, "quota") }, "quota"},
		"the target is in a subnet": {func(v *View) { v.Replicas[0].applied["db"].Resolved[0] = netip.MustParseAddr("192.168.0.9") }, "acceptRoutes"},
	} {
		view := viewWith(1 << 20)
		view.echo("a", []string{podV4}, targetV4)
		c.edit(view)
		view.DesiredSlices(dualStackService("health"))
		NewWithT(t).Expect(view.Routes()[viewed.NamespacedName]).To(And(
			HaveField("Verdict.Message", ContainSubstring(c.want)), HaveField("Configured", true), HaveField("Wanted", int32(2))), name)
	}
}
