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

// Consent is an annotation on the ledger with which an admin permits, once, something that the operator would not
// do by itself. Its value names the tailnet domain or the cluster to give up, followed by "/" and the Tailnet's
// name unless it concerns the default tailnet.
type Consent string

const (
	// ReplaceMissingDevices names the domain of a tailnet. A replica whose device joined that tailnet and cannot be found
	// gets a new device.
	ReplaceMissingDevices Consent = "proxy.tailscale.com/replace-missing-devices"
	// TakeOverFrom names a cluster that kept running after its backup was restored here, and is now permanently gone.
	TakeOverFrom Consent = "proxy.tailscale.com/take-over-from"
)

var consents = []Consent{ReplaceMissingDevices, TakeOverFrom}

// HasNewConsent reports whether an update of the ledger adds or changes a Consent annotation.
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

// Spend makes the next Save remove a consent, so that it cannot apply to a later incident.
func (p *Page) Spend(consent Consent) { p.spent = append(p.spent, consent) }

// Command returns the kubectl command with which an admin gives a consent for subject on a tailnet.
func (l Ledger) Command(consent Consent, subject, tailnet string) string {
	return fmt.Sprintf("kubectl -n %s annotate --overwrite configmap %s %s=%s", l.Namespace, Name, consent, path.Join(subject, tailnet))
}
