// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package faketailnet_test

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"tailscale.com/client/tailscale/v2"

	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

func TestDevices(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	devices := r.api.Devices()
	web := r.tailnet.PutDevice("web", proxyTag)
	r.tailnet.PutDevice("laptop")
	r.Expect(r.tailnet.SetOnline(web.ID, true)).To(Succeed())

	r.Expect(devices.List(ctx)).To(HaveLen(2))
	r.Expect(devices.List(ctx, tailscale.WithFilter("tags", []string{proxyTag}))).To(HaveExactElements(And(
		HaveField("NodeID", web.ID), HaveField("Name", web.FQDN), HaveField("ConnectedToControl", true),
	)))

	r.Expect(devices.SetTags(ctx, web.ID, []string{foreignTag})).To(failWith(http.StatusBadRequest))
	r.Expect(devices.SetTags(ctx, web.ID, []string{testTag})).To(Succeed())
	r.Expect(devices.Get(ctx, web.ID)).To(HaveField("Tags", ConsistOf(testTag)))

	changed := r.tailnet.Changed()
	r.Expect(devices.Delete(ctx, web.ID)).To(Succeed())
	r.Expect(changed).To(BeClosed())
	r.Expect(devices.Delete(ctx, web.ID)).To(failWith(http.StatusNotFound))
	r.Expect(r.tailnet.SetOnline(web.ID, true)).To(MatchError(faketailnet.ErrNotFound))
	r.Expect(r.tailnet.Resolve("web")).To(BeEmpty())
}

func TestDeviceNames(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.Expect(r.api.Services().CreateOrUpdate(ctx, tailscale.Service{Name: shop})).To(Succeed())
	long := strings.Repeat("a", 63)
	r.Expect(r.tailnet.PutDevice(long).Name).To(Equal(long))
	r.Expect(r.tailnet.PutDevice(long).Name).To(Equal(long[:61] + "-1"))
	device := r.tailnet.PutDevice("Shop")
	r.Expect(device.Name).To(Equal("shop-1"))

	r.Expect(r.tailnet.SetHostname(device.ID, "web")).To(Succeed())
	r.Expect(r.tailnet.Resolve("web.sandbox.ts.net.")).To(Equal(device.Addresses))
	r.Expect(r.tailnet.Resolve("shop-1")).To(BeEmpty())

	r.Expect(r.api.Devices().SetName(ctx, device.ID, "shop")).To(failWith(http.StatusConflict))
	r.Expect(r.api.Devices().SetName(ctx, device.ID, "pinned")).To(Succeed())
	r.Expect(r.tailnet.SetHostname(device.ID, "other")).To(Succeed())
	r.Expect(r.tailnet.Resolve("pinned")).To(Equal(device.Addresses))

	r.Expect(r.api.Devices().SetName(ctx, device.ID, "")).To(Succeed())
	r.Expect(r.tailnet.Resolve("other")).To(Equal(device.Addresses))
}

func TestRouteApproval(t *testing.T) {
	const subnet = "192.0.2.0/24"
	r, ctx := newRig(t), t.Context()
	devices, router := r.administrator().Devices(), r.tailnet.PutDevice("router")
	r.tailnet.SetRouteAutoApproval(false)
	r.Expect(r.tailnet.SetRoutes(router.ID, []netip.Prefix{netip.MustParsePrefix(subnet)})).To(Succeed())
	r.Expect(devices.SubnetRoutes(ctx, router.ID)).To(And(
		HaveField("Advertised", ConsistOf(subnet)), HaveField("Enabled", BeEmpty()),
	))

	r.Expect(devices.SetSubnetRoutes(ctx, router.ID, []string{subnet})).To(Succeed())
	r.Expect(devices.GetWithAllFields(ctx, router.ID)).To(HaveField("EnabledRoutes", ConsistOf(subnet)))
	r.Expect(devices.Get(ctx, router.ID)).To(HaveField("EnabledRoutes", BeEmpty()))
}
