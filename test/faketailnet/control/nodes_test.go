// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package control_test

import (
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	"tailscale.com/ipn"
	"tailscale.com/net/tsaddr"
	"tailscale.com/tailcfg"

	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

func TestDeviceLifeCycle(t *testing.T) {
	r := newRig(t)
	laptop, web := r.join("laptop"), r.join("web", proxyTag)
	r.Expect(r.tailnet.Keys(faketailnet.KeyUsed)).To(HaveLen(2))
	status := web.status()
	r.Expect(status.Self.Tags.AsSlice()).To(ConsistOf(proxyTag))
	r.Expect(status.User[status.Self.UserID].LoginName).To(Equal("web.sandbox.ts.net"))

	// This step comes before any traffic, because a peer takes ten seconds to give up a path that it has used.
	t.Log("a restart needs no key, and keeps the device")
	r.Expect(web.Close()).To(Succeed())
	r.Eventually(laptop.sees(web)).Should(HaveField("Online", false))
	web = r.start(web.Dir, "web", "").up()
	web.serveText("hello")
	r.Eventually(laptop.sees(web)).Should(HaveField("Online", true))
	r.Eventually(laptop.fetch("http://web.sandbox.ts.net", nil)).Should(Equal("hello"))
	r.Expect(r.tailnet.Devices()).To(HaveLen(2))

	t.Log("a new hostname renames it")
	web.edit(&ipn.MaskedPrefs{HostnameSet: true, Prefs: ipn.Prefs{Hostname: "laptop"}})
	r.Eventually(web.status).Should(HaveField("Self.DNSName", "laptop-1.sandbox.ts.net."))
	r.Eventually(laptop.fetch("http://laptop-1.sandbox.ts.net", nil)).Should(Equal("hello"))

	t.Log("once deleted, it is nobody's peer and cannot come back")
	r.Expect(r.tailnet.DeleteDevice(web.id)).To(Succeed())
	r.Eventually(laptop.sees(web)).Should(BeNil())
	r.Expect(web.Close()).To(Succeed())
	web = r.start(web.Dir, "web", "")
	r.Eventually(web.status).Should(HaveField("Health", ContainElement(ContainSubstring("unknown node"))))
}

func TestSpentKeyIsRefused(t *testing.T) {
	r := newRig(t)
	key := r.mint(proxyTag)
	r.start(t.TempDir(), "first", key).up()

	second := r.start(t.TempDir(), "second", key)
	r.Eventually(second.status).Should(HaveField("Health", ContainElement(ContainSubstring("invalid key"))))
	r.Expect(r.tailnet.Devices()).To(HaveExactElements(HaveField("Name", "first")))
}

func TestSubnetFailsOver(t *testing.T) {
	r := newRig(t)
	laptop, first, second := r.join("laptop"), r.join("first", proxyTag), r.join("second", proxyTag)
	subnet := netip.MustParsePrefix("192.0.2.0/24")
	for _, router := range []*client{first, second} {
		routes := append(tsaddr.ExitRoutes(), subnet)
		router.edit(&ipn.MaskedPrefs{AdvertiseRoutesSet: true, Prefs: ipn.Prefs{AdvertiseRoutes: routes}})
		r.Eventually(laptop.sees(router)).Should(HaveField("ExitNodeOption", true))
	}
	r.Expect(laptop.routesTo(first)()).To(ContainElement(subnet))
	r.Expect(laptop.routesTo(second)()).NotTo(ContainElement(subnet))

	r.Expect(first.Close()).To(Succeed())
	r.Eventually(laptop.routesTo(second)).Should(ContainElement(subnet))
}

func TestHTTPSSettingReachesClients(t *testing.T) {
	r := newRig(t)
	web := r.join("web", proxyTag)
	r.Expect(web.status().CertDomains).To(ConsistOf("web.sandbox.ts.net"))
	r.Expect(ipn.CheckFunnelAccess(443, web.status().Self)).To(Succeed())

	r.tailnet.SetHTTPS(false)
	r.Eventually(web.status).Should(HaveField("CertDomains", BeEmpty()))
	r.Expect(web.status().Self.HasCap(tailcfg.CapabilityHTTPS)).To(BeFalse())
}
