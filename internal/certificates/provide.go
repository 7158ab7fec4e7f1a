// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package certificates

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// restorePatience is how long after a group's state Secrets were restored the operator waits for its certificates. It is
// short, because the Tailscale Service is down meanwhile and the backup may not have them.
const restorePatience = 30 * time.Second

// State is how far a certificate has come.
type State int

const (
	// Pending means that the certificate has not been issued.
	Pending State = iota
	// Issued means that the Secret holds the certificate.
	Issued
	// MustReorder means that the Secret was deleted after a replica had ordered the certificate. The replica would order
	// again only a day later, unless the config entry is removed and then added again.
	MustReorder
)

// Issuer describes the replicas that order a group's certificates.
type Issuer struct {
	// Staging is set if the group's StatefulSet uses Let's Encrypt's staging service.
	Staging bool
	// FirstPodStaging is set if the Pod of the first replica does. That Pod does the ordering, and is the last one that
	// a rollout replaces.
	FirstPodStaging bool
	// RestoredAt is when the group's state Secrets were restored from a backup, or zero.
	RestoredAt time.Time
}

// Request asks for one certificate.
type Request struct {
	FQDN string
	// NewService is set if the Tailscale Service was only just created, so that no backup can hold its certificate.
	NewService bool
	// Ordered is set if the group's config already makes a replica order the certificate.
	Ordered bool
}

// Provide makes sure that a certificate has a Secret which belongs to the group. It is safe for concurrent use.
func (g *Group) Provide(ctx context.Context, issuer Issuer, request Request) (State, error) {
	s, fqdn := g.store, request.FQDN
	desired := g.owner.Certificate(s.Namespace, fqdn)
	if issuer.Staging || issuer.FirstPodStaging {
		desired.Annotations[annotationStaging] = "true"
	}

	secret := g.secrets[fqdn]
	if secret == nil {
		var err error
		secret, err = kube.Find[corev1.Secret](ctx, s.Client.Live, s.Namespace, fqdn)
		if err != nil {
			return Pending, err
		}
	}
	switch left := time.Until(issuer.RestoredAt.Add(min(restorePatience, s.OrphanGrace))); {
	case secret == nil && left > 0 && !request.NewService:
		return Pending, verdict.Wait(meta.ReasonAwaitingRestore,
			"waiting a moment for Secret %q to be restored, before a new certificate is ordered", fqdn).Retry(left)
	case secret == nil && request.Ordered:
		return MustReorder, nil
	case secret == nil:
		return Pending, s.Client.CreateOwned(ctx, desired)
	case secret.Labels[workload.LabelManagedBy] != workload.ManagedBy || secret.Type != corev1.SecretTypeTLS:
		return Pending, s.Client.CheckOwner(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: fqdn}}, desired)
	}

	secret, err := g.claim(ctx, secret, desired, issuer)
	if err != nil || !issued(secret) {
		return Pending, err
	}
	return Issued, nil
}

// claim marks an existing Secret as in use by the group, and returns it as it then is. If the group has left the staging
// service, claim discards a certificate that may have come from there.
func (g *Group) claim(ctx context.Context, secret, desired *corev1.Secret, issuer Issuer) (*corev1.Secret, error) {
	_, unused := secret.Annotations[annotationUnusedSince]
	_, wasStaging := secret.Annotations[annotationStaging]
	_, isStaging := desired.Annotations[annotationStaging]
	untrusted := wasStaging && !issuer.Staging && issued(secret)
	if !unused && !untrusted && wasStaging == isStaging && g.owner.Owns(secret) {
		return secret, nil
	}

	secret = secret.DeepCopy()
	update := func() error {
		return g.store.Client.Change(ctx, secret, func() {
			delete(secret.Annotations, annotationUnusedSince)
			delete(secret.Annotations, annotationStaging)
			maps.Copy(secret.Labels, desired.Labels)
			for key, value := range desired.Annotations {
				metav1.SetMetaDataAnnotation(&secret.ObjectMeta, key, value)
			}
			if untrusted {
				secret.Data = desired.Data
			}
		})
	}
	if !untrusted {
		return secret, update()
	}
	_, err := g.store.Remover.Remove(ctx, secret, g.caseOf(secret, removal.LeftStaging), update)
	return secret, err
}
