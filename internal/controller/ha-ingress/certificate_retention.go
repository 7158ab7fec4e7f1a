// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"cmp"
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

type serviceList = map[proxyconfig.ServiceName]tailnet.Service

// retire deletes the group's certificates that have been out of use for the retention time: one that is issued again
// counts against Let's Encrypt's weekly allowance. view is nil if there is no such group. It returns when to call again.
func (s *certificateStore) retire(ctx context.Context, view *groupView) (time.Duration, error) {
	inUse, resolved := map[string]bool{}, map[proxyconfig.ServiceName]bool{}
	if view != nil {
		inUse = view.certificatesInUse()
		for _, m := range view.members {
			resolved[m.name] = m.entry != nil
		}
	}
	var retry time.Duration
	var fresh, expired []*corev1.Secret
	cases := map[*corev1.Secret]removal.Case{}
	for fqdn, secret := range s.secrets {
		if inUse[fqdn] || !s.group.Owns(secret) {
			continue
		}
		hostname, _, _ := strings.Cut(fqdn, ".")
		name, c := proxyconfig.ServiceNamed(hostname), s.caseOf(secret, removal.Unused)
		c.Since, _ = time.Parse(time.RFC3339, secret.Annotations[annotationUnusedSince]) // What is malformed is written afresh.
		c.Grace = s.CertificateRetention
		if !issued(secret) {
			c.Cause = removal.NeverIssued
		} else if s.graceOutlastsRetention() && !resolved[name] && s.mayExist(name) {
			c.Grace = s.Fleets.OrphanGrace // Its owner has vanished, or has yet to be restored.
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
	return retry, cmp.Or(
		kube.All(expired, func(secret *corev1.Secret) error {
			_, err := s.Fleets.Remover.Remove(ctx, secret, cases[secret], func() error {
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

func (s *certificateStore) caseOf(secret *corev1.Secret, cause removal.Cause) removal.Case {
	return removal.Case{Kind: removal.Certificate, Name: secret.Name, Owner: s.group.Describe(), Cause: cause}
}

// graceOutlastsRetention reports whether it matters why a certificate is out of use.
func (c *Controllers) graceOutlastsRetention() bool {
	return c.CertificateRetention < c.Fleets.OrphanGrace
}

// mayExist reports whether a tailnet has a Service, or none has been listed yet.
func (c *Controllers) mayExist(name proxyconfig.ServiceName) bool {
	listed := false
	for _, services := range c.listings.Range {
		if _, exists := services.(serviceList)[name]; exists {
			return true
		}
		listed = true
	}
	return !listed
}

// publish stores a tailnet's list of Services, and queues the groups with a certificate whose fate that may decide.
func (c *Controllers) publish(ctx context.Context, tailnetName string, services serviceList) {
	if !c.graceOutlastsRetention() {
		return
	}
	c.listings.Store(tailnetName, services)
	secrets, _ := c.certificateSecrets(ctx) // A cached list does not fail.
	for i := range secrets {
		if group, _ := workload.OwnerOf(&secrets[i]); metav1.HasAnnotation(secrets[i].ObjectMeta, annotationUnusedSince) {
			c.groupTrigger.Enqueue(types.NamespacedName{Name: group.Name})
		}
	}
}
