// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

const (
	// annotationUnusedSince starts the clock on a certificate that nothing uses.
	annotationUnusedSince = "ha-ingress.tailscale.com/unused-since"
	// annotationStaging marks a certificate that may have come from Let's Encrypt's staging service.
	annotationStaging = "ha-ingress.tailscale.com/staging"
)

// restorePatience is how long after a group's identities its certificates may be restored. It is short, because the
// Service is down meanwhile and the backup may not have them.
const restorePatience = 30 * time.Second

// certificateStore is the Secrets that hold one group's certificates, by FQDN. Its first replica fills them in.
type certificateStore struct {
	*Controllers
	namespace string
	group     workload.Owner
	// secrets come from the cache, and must not be changed.
	secrets map[string]*corev1.Secret
}

func (w *groupWriter) certificateStore(ctx context.Context, group workload.Owner) (*certificateStore, error) {
	store := &certificateStore{Controllers: w.Controllers, namespace: w.Fleets.Namespace, group: group, secrets: map[string]*corev1.Secret{}}
	secrets, err := w.certificateSecrets(ctx)
	for i := range secrets {
		store.secrets[secrets[i].Name] = &secrets[i]
	}
	return store, err
}

// certificateSecrets returns those of all groups from the cache. They must not be changed.
func (c *Controllers) certificateSecrets(ctx context.Context) ([]corev1.Secret, error) {
	var list corev1.SecretList
	err := c.Client.List(ctx, &list, client.InNamespace(c.Fleets.Namespace), client.UnsafeDisableDeepCopy,
		client.MatchingLabels{workload.LabelManagedBy: workload.ManagedBy, workload.LabelSecretType: string(workload.CertificateSecret)})
	if err != nil {
		return nil, fmt.Errorf("list certificates: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(secret corev1.Secret) bool { return workload.IsCopiedCertificate(&secret) }), nil
}

func issued(secret *corev1.Secret) bool {
	return len(secret.Data[corev1.TLSCertKey]) > 0 && len(secret.Data[corev1.TLSPrivateKeyKey]) > 0
}

// provide sees to it that each member that needs a certificate has a Secret for it, and notes in the member how it stands.
func (s *certificateStore) provide(ctx context.Context, view *groupView, steps *reconciler.Steps) {
	var needy []*member
	for _, m := range view.members {
		if m.entry != nil && m.entry.Certificate() != "" {
			needy = append(needy, m)
		}
	}
	for i, err := range kube.Each(needy, func(m *member) error { return s.provideFor(ctx, view, m) }) {
		switch {
		case kube.IsStale(err):
			needy[i].entry = nil
			steps.Note(0, err)
		case err != nil:
			needy[i].obstacle = err
			steps.Note(0, err)
		}
	}
}

func (s *certificateStore) provideFor(ctx context.Context, view *groupView, m *member) error {
	fqdn := m.entry.Certificate()
	desired := s.group.Certificate(s.namespace, fqdn)
	staging := view.fleet.StatefulSet != nil && workload.UsesStaging(view.fleet.StatefulSet)
	// The first replica does the ordering, and is the last that a rollout takes off staging.
	marked := staging || view.anyReplica(func(r replica) bool { return r.Ordinal == 0 && r.Pod != nil && workload.PodUsesStaging(r.Pod) })
	if marked {
		desired.Annotations[annotationStaging] = "true"
	}
	m.awaitsCertificate = true

	secret := s.secrets[fqdn]
	if secret == nil {
		var err error
		if secret, err = kube.Find[corev1.Secret](ctx, s.Client.Live, s.namespace, fqdn); err != nil {
			return err
		}
	}
	switch left := time.Until(view.fleet.RestoredAt().Add(min(restorePatience, s.Fleets.OrphanGrace))); {
	case secret == nil && left > 0 && !m.registered.fresh:
		return verdict.Wait(meta.ReasonAwaitingRestore, "waiting a moment for Secret %q to be restored, before a new certificate is ordered", fqdn).Retry(left)
	case secret == nil && view.orders(m.name):
		// The Secret was deleted. A replica orders again only tomorrow, or for an entry that is new to it.
		m.evicted = true
		return nil
	case secret == nil:
		return s.Client.CreateOwned(ctx, desired)
	case secret.Labels[workload.LabelManagedBy] != workload.ManagedBy || secret.Type != corev1.SecretTypeTLS:
		return s.Client.CheckOwner(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: fqdn}}, desired)
	}

	_, unused := secret.Annotations[annotationUnusedSince]
	_, wasStaging := secret.Annotations[annotationStaging]
	untrusted := wasStaging && !staging && issued(secret)
	if unused || untrusted || wasStaging != marked || !s.group.Owns(secret) {
		secret = secret.DeepCopy()
		update := func() error {
			return s.Client.Change(ctx, secret, func() {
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
		var err error
		if untrusted {
			_, err = s.Fleets.Remover.Remove(ctx, secret, s.caseOf(secret, removal.LeftStaging), update)
		} else {
			err = update()
		}
		if err != nil {
			return err
		}
	}
	m.awaitsCertificate = !issued(secret)
	return nil
}

// grantAccess lets the group's replicas read and write just the certificates of fqdns.
func (s *certificateStore) grantAccess(ctx context.Context, fqdns []string) error {
	role, binding := s.group.CertificateAccess(s.namespace, fqdns)
	if err := s.Client.Converge(ctx, role); err != nil {
		return err
	}
	return s.Client.Converge(ctx, binding)
}

func (s *certificateStore) revokeAccess(ctx context.Context) error {
	role, binding := s.group.CertificateAccess(s.namespace, nil)
	return cmp.Or(s.Client.RemoveGenerated(ctx, binding), s.Client.RemoveGenerated(ctx, role))
}
