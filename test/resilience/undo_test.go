// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package resilience

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

var _ = It("takes back a change of tags that took effect without its knowing", func() {
	s := newStage(noSweep)
	original := object{kind: exposed, name: "web"}
	s.put(original)
	s.settle(s.world.expect().check)

	lift := env.Tailnet.Inject(faketailnet.Fault{Route: faketailnet.RouteSetDeviceTags, LoseReply: true})
	retagged := original
	retagged.retagged = true
	s.put(retagged)
	Eventually(env.Tailnet.Devices).Should(ConsistOf(HaveField("Tags", ConsistOf(retagged.tag()))))

	env.KillManager()
	lift()
	s.put(original)
	s.restart()
	s.settle(s.world.expect().check)

	s.removeAll()
	s.settle(s.world.expect().check)
})
