// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package faketailnet_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"tailscale.com/client/tailscale/v2"

	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

func TestCredentials(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.Expect(r.api.Devices().List(ctx)).To(BeEmpty())
	r.Expect(r.administrator().Devices().List(ctx)).To(BeEmpty())

	untrimmed := r.client(&tailscale.OAuth{ClientID: clientID, ClientSecret: clientSecret + "\n"})
	r.Expect(errOf(untrimmed.Devices().List(ctx))).To(MatchError(ContainSubstring("401")))
	r.Expect(errOf(r.client(nil).Devices().List(ctx))).To(failWith(http.StatusUnauthorized))

	r.tailnet.RemoveClient(clientID)
	r.Expect(errOf(r.api.Devices().List(ctx))).To(failWith(http.StatusUnauthorized))
}

func TestScopes(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	device := r.tailnet.PutDevice("web")
	r.Expect(errOf(r.api.Devices().SubnetRoutes(ctx, device.ID))).To(failWith(http.StatusForbidden))

	reader := r.client(&tailscale.OAuth{
		ClientID: clientID, ClientSecret: clientSecret, Scopes: []string{"devices:core:read"},
	})
	r.Expect(reader.Devices().List(ctx)).To(HaveLen(1))
	r.Expect(reader.Devices().Delete(ctx, device.ID)).To(failWith(http.StatusForbidden))
	r.Expect(errOf(reader.Services().List(ctx))).To(failWith(http.StatusForbidden))

	greedy := r.client(&tailscale.OAuth{ClientID: clientID, ClientSecret: clientSecret, Scopes: []string{"all"}})
	r.Expect(errOf(greedy.Devices().List(ctx))).To(MatchError(ContainSubstring("cannot grant")))
}

func TestTokenExchange(t *testing.T) {
	r := newRig(t)
	r.tailnet.AddClient(faketailnet.Client{ID: "federated", Audience: "tailnet", Subject: "system:serviceaccount:ops:*"})
	exchange := func(audience, subject string) error {
		claims := fmt.Appendf(nil, `{"aud":%s,"sub":%q,"exp":%d}`, audience, subject, time.Now().Add(time.Hour).Unix())
		jwt := "e30." + base64.RawURLEncoding.EncodeToString(claims) + ".x"
		auth := &tailscale.IdentityFederation{ClientID: "federated", IDTokenFunc: func() (string, error) { return jwt, nil }}
		return errOf(r.client(auth).Devices().List(t.Context()))
	}
	r.Expect(exchange(`["tailnet"]`, "system:serviceaccount:ops:a")).To(Succeed())
	r.Expect(exchange(`"tailnet"`, "system:serviceaccount:ops:b")).To(Succeed())
	r.Expect(exchange(`"other"`, "system:serviceaccount:ops:a")).To(MatchError(ContainSubstring("audience")))
	r.Expect(exchange(`"tailnet"`, "system:serviceaccount:web:a")).To(MatchError(ContainSubstring("subject")))
}
