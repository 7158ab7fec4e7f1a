// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tailnet_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

func TestLoginServerIsNormalised(t *testing.T) {
	g := NewWithT(t)
	for server, want := range map[string]string{
		"": "", " ": "", "control.example": "https://control.example", " http://control.example:8080/ ": "http://control.example:8080",
	} {
		g.Expect(tailnet.New(tailnet.Config{LoginServer: server}, nil)).To(HaveField("LoginServer", want))
	}
	for _, server := range []string{"ftp://control.example", "https://", "not a host"} {
		g.Expect(tailnet.New(tailnet.Config{LoginServer: server}, nil)).Error().To(MatchError(ContainSubstring("is not a URL")), server)
	}
}

func TestKeysAreRevokedByIDOrDescription(t *testing.T) {
	r := newRig(t)
	r.Expect(errors.Join(r.mint(), r.mint())).To(Succeed())
	other, err := r.client().MintKey(r.ctx, "web-other", tags)
	r.Expect(err).NotTo(HaveOccurred())

	r.Expect(r.client().RevokeKeys(r.ctx, "web")).To(Succeed())
	r.Expect(r.api.Keys(faketailnet.KeyLive)).To(ConsistOf(And(HaveField("ID", other.ID), HaveField("Secret", other.Secret))))
	for range 2 {
		r.Expect(r.client().RevokeKey(r.ctx, other.ID)).To(Succeed())
	}
	r.Expect(r.api.Keys(faketailnet.KeyLive)).To(BeEmpty())
}

func TestADeviceThatIsGoneIsNoError(t *testing.T) {
	r := newRig(t)
	c, id := r.client(), r.api.PutDevice("web", tags...).ID
	r.Expect(c.DeviceIsValid(r.ctx, id)).To(BeTrue())
	r.Expect(c.Retag(r.ctx, id, []string{"tag:web"})).To(Succeed())
	r.Expect(r.api.Devices()).To(ConsistOf(HaveField("Tags", ConsistOf("tag:web"))))
	r.Expect(c.DeleteDevice(r.ctx, id)).To(Succeed())

	r.Expect(c.DeviceIsValid(r.ctx, id)).To(BeFalse())
	r.Expect(c.Retag(r.ctx, id, tags)).To(Succeed())
	r.Expect(c.DeleteDevice(r.ctx, id)).To(Succeed())
}

func TestDeleteMachineSparesOtherDevices(t *testing.T) {
	r := newRig(t)
	kept, doomed := r.api.PutDevice("web", tags...), r.api.PutDevice("web", tags...)
	for range 2 {
		r.Expect(r.client().DeleteMachine(r.ctx, doomed.MachineKey.String())).To(Succeed())
		r.Expect(r.api.Devices()).To(ConsistOf(HaveField("ID", kept.ID)))
	}
}
