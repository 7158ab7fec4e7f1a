// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tailnet_test

import (
	"errors"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

func TestMissingCredentialsSayWhatToCreate(t *testing.T) {
	r := newRig(t)
	r.store("", "secret")
	r.Expect(r.mint()).To(beVerdict(verdict.Stalled, meta.ReasonCredentialsMissing, `no key "client_id"`))
	r.store("id", "\n")
	r.Expect(r.mint()).To(beVerdict(verdict.Stalled, meta.ReasonCredentialsMissing, `no key "client_secret"`))
	r.Expect(r.kube.Delete(r.ctx, secret())).To(Succeed())
	r.Expect(r.mint()).To(beVerdict(verdict.Stalled, meta.ReasonCredentialsMissing, "kubectl -n operator create secret generic oauth"))
	r.Expect(r.api.Calls()).To(BeZero())
}

func TestCredentialsWorkAsEditorsSaveThem(t *testing.T) {
	r := newRig(t)
	r.store("\ufeffid\r\n", "secret\n")
	r.Expect(r.mint()).To(Succeed())
}

func TestCallsShareOneToken(t *testing.T) {
	r := newRig(t)
	errs := make([]error, 8)
	var calls sync.WaitGroup
	for i := range errs {
		calls.Go(func() { errs[i] = r.mint() })
	}
	calls.Wait()
	r.Expect(errors.Join(errs...)).To(Succeed())
	r.Expect(r.api.Calls(faketailnet.RouteToken)).To(Equal(1))
}

func TestRotatedCredentialsAreUsedAtOnce(t *testing.T) {
	r := newRig(t)
	r.Expect(r.mint()).To(Succeed())
	r.api.AddClient(faketailnet.Client{ID: "new", Secret: "newer", Tags: tags})
	r.store("new", "newer")
	r.Expect(r.mint()).To(Succeed())
	r.Expect(r.api.Keys()).To(HaveExactElements(HaveField("ClientID", "id"), HaveField("ClientID", "new")))
}

func TestARevokedTokenIsReplacedWithoutBlamingTheCredentials(t *testing.T) {
	r := newRig(t)
	r.Expect(r.mint()).To(Succeed())
	r.api.RevokeTokens()
	r.Expect(r.mint()).To(beVerdict(verdict.Failing, meta.ReasonTailnetUnavailable, "access token"))
	r.Expect(r.mint()).To(Succeed())
}

func TestRefusalsNameTheirFixAndAreTriedAgain(t *testing.T) {
	r := newRig(t)
	r.api.AddClient(faketailnet.Client{ID: "unscoped", Secret: "secret", Tags: tags, Scopes: []faketailnet.Scope{faketailnet.ScopeDevices}})
	r.api.AddClient(faketailnet.Client{ID: "untagged", Secret: "secret"})
	for id, fix := range map[string]string{
		"unknown":  `(HTTP 401); check the credentials in Secret "operator/oauth"`,
		"unscoped": "(HTTP 403); check that the OAuth client has write access to auth_keys",
		"untagged": "tagOwners",
	} {
		r.store(id, "secret")
		err := r.mint()
		r.Expect(err).To(beVerdict(verdict.Stalled, meta.ReasonTailnetRefused, fix))
		r.Expect(verdict.Of(err).RetryAfter).To(BeNumerically(">", 0))
	}
}
