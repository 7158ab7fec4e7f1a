// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// missingTarget is an egress Service's target that the tailnet did not have. A proxy that once resolved a name goes on
// reporting it, so only a list shows this.
type missingTarget struct {
	fqdn string
	// asOf is when the list was asked for.
	asOf time.Time
}

// findMissingTargets posts which egress Services lead to a name in this tailnet's domain that nothing has.
func (s sweep) findMissingTargets(ctx context.Context) error {
	if len(s.devices) == 0 {
		return nil
	}
	known := sets.New[string]()
	for _, device := range s.devices {
		known.Insert(device.Hostname)
	}
	var services corev1.ServiceList
	if err := s.Client.List(ctx, &services, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("list Services: %w", err)
	}
	missing := map[types.NamespacedName]missingTarget{}
	for i := range services.Items {
		fqdn := s.targetOf(ctx, &services.Items[i])
		hostname, domain, _ := strings.Cut(fqdn, ".")
		// A 4via6 name, such as 10-1-0-1-via-7, is in no list.
		if domain == s.devices[0].Domain && fqdn != "" && !known.Has(hostname) && !strings.Contains(hostname, "-via-") {
			missing[client.ObjectKeyFromObject(&services.Items[i])] = missingTarget{fqdn: fqdn, asOf: s.began}
		}
	}
	if len(missing) > 0 {
		listed, err := s.services()
		if err != nil {
			return err
		}
		maps.DeleteFunc(missing, func(_ types.NamespacedName, target missingTarget) bool {
			hostname, _, _ := strings.Cut(target.fqdn, ".")
			_, exists := listed[proxyconfig.ServiceNamed(hostname)]
			return exists
		})
		if listed != nil && len(listed) == 0 {
			if err := s.confirmMissing(ctx, missing); err != nil {
				return err
			}
		}
	}
	s.Egress.postMissing(ctx, s.tailnet, missing)
	return nil
}

// confirmMissing looks up the targets that have only now gone missing, since a list of no Services may be wrong.
func (s sweep) confirmMissing(ctx context.Context, missing map[types.NamespacedName]missingTarget) error {
	for key, target := range missing {
		if before, _ := s.Egress.missing.Read(s.tailnet, key); before.fqdn == target.fqdn {
			continue
		}
		hostname, _, _ := strings.Cut(target.fqdn, ".")
		if err := s.api.ConfirmGone(ctx, proxyconfig.ServiceNamed(hostname)); err != nil {
			return err
		}
	}
	return nil
}

// targetOf returns the name that a Service leads to on this tailnet, if any.
func (s sweep) targetOf(ctx context.Context, svc *corev1.Service) string {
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

// postMissing replaces what is known of a tailnet's missing targets, and queues whoever that is news to.
func (g *EgressGroups) postMissing(ctx context.Context, tailnetName string, missing map[types.NamespacedName]missingTarget) {
	for _, key := range g.missing.Post(tailnetName, missing) {
		g.serviceBell.Ring(key)
		carriers, _ := g.slices(ctx, slicesFor(workload.Owner{Type: workload.OwnerService, NamespacedName: key}))
		for _, slice := range carriers {
			g.groupBell.Ring(types.NamespacedName{Name: slice.Annotations[workload.AnnotationGroup]})
		}
	}
}

// lostSinceStart reports whether a single proxy's target went missing after the proxy had found it.
func (g *EgressGroups) lostSinceStart(svc types.NamespacedName, fqdn string, pod *corev1.Pod) bool {
	missing, posted := g.missing.Read("", svc)
	return posted && missing.fqdn == fqdn && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		// The condition's time is rounded down to a second.
		return c.Type == corev1.ContainersReady && c.LastTransitionTime.Add(time.Second).Before(missing.asOf)
	})
}
