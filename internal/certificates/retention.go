// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package certificates

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

type serviceList = map[proxyconfig.ServiceName]tailnet.Service

// Usage says which certificates a group needs. The zero value is that of a group that no longer exists.
type Usage struct {
	// InUse has the FQDNs of the certificates that the group needs.
	InUse map[string]bool
	// Configured has the Tailscale Services whose object exists and has a config entry. If the certificate of one of
	// these is not in use, the object has given it up on purpose.
	Configured map[proxyconfig.ServiceName]bool
}

// Retire deletes the group's certificates that have been unused for the retention time. They are not deleted at once,
// because issuing one again counts against Let's Encrypt's weekly limit. Retire returns when to call it again.
func (g *Group) Retire(ctx context.Context, usage Usage) (time.Duration, error) {
	s := g.store
	var retry time.Duration
	var fresh, expired []*corev1.Secret
	cases := map[*corev1.Secret]removal.Case{}
	for fqdn, secret := range g.secrets {
		if usage.InUse[fqdn] || !g.owner.Owns(secret) {
			continue
		}
		hostname, _, _ := strings.Cut(fqdn, ".")
		name, c := proxyconfig.ServiceNamed(hostname), g.caseOf(secret, removal.Unused)
		c.Since, _ = time.Parse(time.RFC3339, secret.Annotations[annotationUnusedSince]) // A malformed value is overwritten below.
		c.Grace = s.Retention
		if !issued(secret) {
			c.Cause = removal.NeverIssued
		} else if s.graceOutlastsRetention() && !usage.Configured[name] && s.mayExist(name) {
			c.Grace = s.OrphanGrace // Its object has vanished, or has yet to be restored.
		}
		switch d := removal.Decide(c, time.Now()); {
		case d.Action == removal.Remove:
			expired, cases[secret] = append(expired, secret), c
		case c.Since.IsZero():
			fresh = append(fresh, secret.DeepCopy())
		default:
			retry = verdict.Sooner(retry, d.RetryAfter)
		}
	}
	return retry, kube.FirstError(
		kube.All(expired, func(secret *corev1.Secret) error {
			_, err := s.Remover.Remove(ctx, secret, cases[secret], func() error {
				// Another group may have taken it over, or the replica filled it in, since it was cached.
				return s.Client.Delete(ctx, secret, client.Preconditions{ResourceVersion: &secret.ResourceVersion})
			})
			return client.IgnoreNotFound(err)
		}),
		kube.All(fresh, func(secret *corev1.Secret) error {
			return client.IgnoreNotFound(s.Client.Change(ctx, secret, func() {
				metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationUnusedSince, time.Now().UTC().Format(time.RFC3339))
			}))
		}),
	)
}

// graceOutlastsRetention reports whether an orphan's certificate is kept for longer than other unused ones.
func (s *Store) graceOutlastsRetention() bool {
	return s.Retention < s.OrphanGrace
}

// mayExist reports whether any tailnet has a Tailscale Service, or no tailnet has been listed yet.
func (s *Store) mayExist(name proxyconfig.ServiceName) bool {
	listed := false
	for _, services := range s.listings.Range {
		if _, exists := services.(serviceList)[name]; exists {
			return true
		}
		listed = true
	}
	return !listed
}

// NoteServices stores the latest list of a tailnet's Tailscale Services. It returns the groups that have an unused
// certificate, since the list may change how long that is kept.
func (s *Store) NoteServices(ctx context.Context, tailnetName string, services map[proxyconfig.ServiceName]tailnet.Service) (groups []string) {
	if !s.graceOutlastsRetention() {
		return nil
	}
	s.listings.Store(tailnetName, services)
	secrets, _ := s.list(ctx) // A cached list does not fail.
	for i := range secrets {
		if group, _ := workload.OwnerOf(&secrets[i]); metav1.HasAnnotation(secrets[i].ObjectMeta, annotationUnusedSince) {
			groups = append(groups, group.Name)
		}
	}
	return groups
}
