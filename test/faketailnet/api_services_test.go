// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package faketailnet_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"tailscale.com/client/tailscale/v2"

	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

func TestServices(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	services := r.api.Services()
	wanted := tailscale.Service{
		Name: shop, Ports: []string{"tcp:443"}, Tags: []string{proxyTag}, Annotations: map[string]string{"owner": "a"},
	}
	r.Expect(services.CreateOrUpdate(ctx, wanted)).To(Succeed())
	r.Expect(services.CreateOrUpdate(ctx, wanted)).To(failWith(http.StatusBadRequest), "an update needs the addresses")

	created, err := services.Get(ctx, shop)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(created.Addrs).To(HaveLen(2))
	wanted.Addrs, wanted.Ports = created.Addrs, []string{"do-not-validate"}
	r.Expect(services.CreateOrUpdate(ctx, wanted)).To(Succeed())
	r.Expect(services.List(ctx)).To(HaveExactElements(wanted))

	r.Expect(services.Delete(ctx, shop)).To(Succeed())
	r.Expect(services.Delete(ctx, shop)).To(failWith(http.StatusNotFound))

	r.tailnet.SetServicesAPI(false)
	r.Expect(errOf(services.List(ctx))).To(HaveOccurred())
}

func TestBadServices(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	for name, service := range map[string]tailscale.Service{
		"no prefix":     {Name: "shop"},
		"long name":     {Name: "svc:" + strings.Repeat("a", 64)},
		"UDP port":      {Name: shop, Ports: []string{"udp:53"}},
		"port too high": {Name: shop, Ports: []string{"tcp:65536"}},
		"tag not owned": {Name: shop, Tags: []string{foreignTag}},
	} {
		r.Expect(r.api.Services().CreateOrUpdate(ctx, service)).To(failWith(http.StatusBadRequest), name)
	}
	r.tailnet.PutDevice("shop")
	r.Expect(r.api.Services().CreateOrUpdate(ctx, tailscale.Service{Name: shop})).To(failWith(http.StatusConflict))
	r.Expect(r.tailnet.Services()).To(BeEmpty())
}

func TestServiceHosts(t *testing.T) {
	r := newRig(t)
	first, second, shops := r.tailnet.PutDevice("first"), r.tailnet.PutDevice("second"), []string{shop}
	r.Expect(r.tailnet.SetServices(first.ID, nil, shops)).To(Succeed())
	r.Expect(r.tailnet.SetServices(second.ID, shops, nil)).To(Succeed())
	r.Expect(r.tailnet.SetOnline(first.ID, true)).To(Succeed())
	r.Expect(r.tailnet.PutService(faketailnet.Service{Name: shop})).To(HaveField("RoutedTo", ""))
	r.Expect(r.tailnet.CertDomains(first.ID)).To(HaveExactElements(first.FQDN, "shop.sandbox.ts.net"))

	request := httptest.NewRequest(http.MethodGet, "/api/v2/tailnet/-/services/svc:shop/devices", nil)
	request.Header.Set("Authorization", "Bearer "+staticToken)
	response := httptest.NewRecorder()
	r.tailnet.ServeHTTP(response, request)
	r.Expect(response).To(HaveHTTPBody(And(ContainSubstring(first.ID), ContainSubstring(second.ID))))

	r.Expect(r.tailnet.SetOnline(second.ID, true)).To(Succeed())
	r.Expect(r.tailnet.SetServices(first.ID, shops, shops)).To(Succeed())
	r.Expect(r.tailnet.Services()).To(HaveExactElements(HaveField("RoutedTo", second.ID)), "the incumbent stays")
	r.Expect(r.tailnet.DeleteDevice(second.ID)).To(Succeed())
	r.Expect(r.tailnet.Services()).To(HaveExactElements(HaveField("RoutedTo", first.ID)))
}
