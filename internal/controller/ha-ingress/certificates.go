// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

const (
	// annotationUnusedSince starts the clock on a certificate that nothing uses.
	annotationUnusedSince = "ha-ingress.tailscale.com/unused-since"
	// annotationStaging marks a certificate that may have come from Let's Encrypt's staging service.
	annotationStaging = "ha-ingress.tailscale.com/staging"
)

// certificateStore is the Secrets that hold one group's certificates, by FQDN. Its first replica fills them in.
type certificateStore struct {
	client    kube.Client
	namespace string
	group     workload.Owner
	retention time.Duration
	// secrets come from the cache, and must not be changed.
	secrets map[string]*corev1.Secret
}

func (w *groupWriter) certificateStore(ctx context.Context, group workload.Owner) (*certificateStore, error) {
	store := &certificateStore{
		client: w.Client, namespace: w.Fleets.Namespace, group: group, retention: w.CertificateRetention, secrets: map[string]*corev1.Secret{},
	}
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
	return list.Items, nil
}

func issued(secret *corev1.Secret) bool {
	return len(secret.Data[corev1.TLSCertKey]) > 0 && len(secret.Data[corev1.TLSPrivateKeyKey]) > 0
}

// provide sees to it that each member that needs a certificate has a Secret for it, and notes in the member how it stands.
func (s *certificateStore) provide(ctx context.Context, view *groupView, steps *kube.Steps) {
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
		if secret, err = kube.Find[corev1.Secret](ctx, s.client.Live, s.namespace, fqdn); err != nil {
			return err
		}
	}
	switch {
	case secret == nil && view.orders(m.name):
		// The Secret was deleted. A replica orders again only tomorrow, or for an entry that is new to it.
		m.evicted = true
		return nil
	case secret == nil:
		return s.client.CreateOwned(ctx, desired)
	case secret.Labels[workload.LabelManagedBy] != workload.ManagedBy || secret.Type != corev1.SecretTypeTLS:
		return s.client.CheckOwner(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: fqdn}}, desired)
	}

	_, unused := secret.Annotations[annotationUnusedSince]
	_, wasStaging := secret.Annotations[annotationStaging]
	untrusted := wasStaging && !staging && issued(secret)
	if unused || untrusted || wasStaging != marked || !s.group.Owns(secret) {
		secret = secret.DeepCopy()
		err := s.client.Change(ctx, secret, func() {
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
	if err := s.client.Converge(ctx, role); err != nil {
		return err
	}
	return s.client.Converge(ctx, binding)
}

func (s *certificateStore) revokeAccess(ctx context.Context) error {
	role, binding := s.group.CertificateAccess(s.namespace, nil)
	return cmp.Or(s.client.RemoveGenerated(ctx, binding), s.client.RemoveGenerated(ctx, role))
}

// retire deletes the group's certificates that have been out of use for the retention time: one that is issued again
// counts against Let's Encrypt's weekly allowance. It returns when to call again.
func (s *certificateStore) retire(ctx context.Context, inUse map[string]bool) (time.Duration, error) {
	var retry time.Duration
	var fresh, expired []*corev1.Secret
	for fqdn, secret := range s.secrets {
		if inUse[fqdn] || !s.group.Owns(secret) {
			continue
		}
		since, err := time.Parse(time.RFC3339, secret.Annotations[annotationUnusedSince])
		switch left := time.Until(since.Add(s.retention)); {
		case !issued(secret) || s.retention <= 0 || (err == nil && left <= 0):
			expired = append(expired, secret)
		case err != nil:
			fresh = append(fresh, secret.DeepCopy())
		default:
			retry = verdict.Sooner(retry, left)
		}
	}
	return retry, cmp.Or(
		cmp.Or(kube.Each(expired, func(secret *corev1.Secret) error {
			// Another group may have taken it over, or the replica filled it in, since it was cached.
			return client.IgnoreNotFound(s.client.Delete(ctx, secret, client.Preconditions{ResourceVersion: &secret.ResourceVersion}))
		})...),
		cmp.Or(kube.Each(fresh, func(secret *corev1.Secret) error {
			return client.IgnoreNotFound(s.client.Change(ctx, secret, func() {
				metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationUnusedSince, time.Now().UTC().Format(time.RFC3339))
			}))
		})...),
	)
}
