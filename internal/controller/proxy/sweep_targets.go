// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

// absence is when the tailnet last lacked an egress Service's target. A proxy that once resolved a name goes on
// reporting it, so only a list shows this.
type absence struct {
	fqdn string
	at   time.Time
	// over is set if the tailnet has the name now.
	over bool
}

// lasts reports whether the tailnet still lacks a name.
func (a absence) lasts(fqdn string) bool { return a.fqdn == fqdn && fqdn != "" && !a.over }

// postdates reports whether the tailnet lacked a name after a Pod's proxy had found it.
func (a absence) postdates(fqdn string, pod *corev1.Pod) bool {
	return a.fqdn == fqdn && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		// The condition's time is rounded down to a second.
		return c.Type == corev1.ContainersReady && c.LastTransitionTime.Add(time.Second).Before(a.at)
	})
}

// findMissingTargets posts an absence for each egress Service that leads to a name in this tailnet's domain.
func (s *sweep) findMissingTargets(ctx context.Context) error {
	if len(s.Devices) == 0 {
		return nil
	}
	joined := map[string]time.Time{}
	for _, device := range s.Devices {
		joined[device.Hostname] = device.Created
	}
	var services corev1.ServiceList
	if err := s.Client.List(ctx, &services, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("list Services: %w", err)
	}
	absences := map[types.NamespacedName]absence{}
	for i := range services.Items {
		key, fqdn := client.ObjectKeyFromObject(&services.Items[i]), s.targetOf(ctx, &services.Items[i])
		hostname, domain, _ := strings.Cut(fqdn, ".")
		// A 4via6 name, such as 10-1-0-1-via-7, is in no list.
		if fqdn == "" || domain != s.Devices[0].Domain || strings.Contains(hostname, "-via-") {
			continue
		}
		last, _ := s.Egress.absences.Read(s.tailnet, key)
		if last.fqdn != fqdn {
			last = absence{fqdn: fqdn, over: true}
		}
		created, exists := joined[hostname]
		if !exists {
			var err error
			if exists, err = s.hasService(ctx, proxyconfig.ServiceNamed(hostname), last.over); err != nil {
				return err
			}
		}
		if last.over = exists; !exists {
			last.at = s.began
		} else if created.After(last.at) && created.Before(s.began) {
			last.at = created // It may have left and come back between two sweeps.
		}
		absences[key] = last
	}
	s.Egress.postAbsences(ctx, s.tailnet, absences)
	return nil
}

// hasService reports whether a Tailscale Service exists. One that is expected is looked up if the list has none at all,
// since that may be wrong.
func (s *sweep) hasService(ctx context.Context, name proxyconfig.ServiceName, expected bool) (bool, error) {
	listed, err := s.services()
	if err == nil && expected && listed != nil && len(listed) == 0 {
		err = s.api.ConfirmGone(ctx, name)
	}
	_, exists := listed[name]
	return exists, err
}

// targetOf returns the name that a Service leads to on this tailnet, if any.
func (s *sweep) targetOf(ctx context.Context, svc *corev1.Service) string {
	if !intent.Mentions(svc) {
		return ""
	}
	want, _ := intent.ParseService(svc, s.Egress.Intent)
	on := ""
	if group, _ := kube.Find[proxyv1alpha1.ProxyGroup](ctx, s.Client, "", want.Group, client.UnsafeDisableDeepCopy); group != nil {
		on = group.Spec.Tailnet
	}
	if want.Direction != intent.Egress || on != s.tailnet {
		return ""
	}
	return want.Destination.Name
}

// postAbsences replaces what is known of a tailnet's targets, and queues whoever that is news to.
func (g *EgressGroups) postAbsences(ctx context.Context, tailnetName string, absences map[types.NamespacedName]absence) {
	for _, key := range g.absences.Post(tailnetName, absences) {
		g.enqueue(ctx, key, "")
	}
}
