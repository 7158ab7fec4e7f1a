// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package ledger

import (
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Consent is an annotation on the ledger by which an admin permits, once, what the operator would not do by itself.
// Its value names what is given up, followed by "/" and the Tailnet unless that is the operator's own.
type Consent string

const (
	// ReplaceMissingDevices names the domain of a tailnet. Replicas whose devices joined it, and cannot be found, get new ones.
	ReplaceMissingDevices Consent = "proxy.tailscale.com/replace-missing-devices"
	// TakeOverFrom names a cluster that is gone for good, although it ran on after its backup was restored here.
	TakeOverFrom Consent = "proxy.tailscale.com/take-over-from"
)

var consents = []Consent{ReplaceMissingDevices, TakeOverFrom}

// HasNewConsent reports whether an update of the ledger gives a consent.
func HasNewConsent(before, after metav1.Object) bool {
	return slices.ContainsFunc(consents, func(consent Consent) bool {
		given := after.GetAnnotations()[string(consent)]
		return given != "" && given != before.GetAnnotations()[string(consent)]
	})
}

// Gives reports whether an admin has given a consent for subject.
func (p *Page) Gives(consent Consent, subject string) bool {
	typed := strings.TrimSuffix(strings.TrimSpace(p.stored.Annotations[string(consent)]), ".")
	return !restored(p.stored) && typed != "" && strings.EqualFold(typed, path.Join(subject, p.tailnet))
}

// Spend has the next Save remove a consent, so that it cannot apply to a later mishap.
func (p *Page) Spend(consent Consent) { p.spent = append(p.spent, consent) }

// Command returns how an admin gives a consent for subject on a tailnet.
func (l Ledger) Command(consent Consent, subject, tailnet string) string {
	return fmt.Sprintf("kubectl -n %s annotate --overwrite configmap %s %s=%s", l.Namespace, Name, consent, path.Join(subject, tailnet))
}
