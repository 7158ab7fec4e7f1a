// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"context"
	"net/netip"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/hostnames"
	"github.com/tailnet-operator/tailnet-operator/internal/ingressgroup"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/shim"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
)

// tailscaleServiceClaims is the claimSource of TailscaleServices.
type tailscaleServiceClaims struct{ *Controllers }

func (tailscaleServiceClaims) kind() string { return "TailscaleService" }

func (s tailscaleServiceClaims) watch(b *builder.Builder) *builder.Builder {
	enqueue := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		ts := obj.(*haingressv1alpha1.TailscaleService)
		return tailnetRequests(ts.Status.Tailnet, s.tailnetOf(ctx, ts))
	})
	return b.Watches(&haingressv1alpha1.TailscaleService{}, enqueue, builder.WithPredicates(claimChanged))
}

func (s tailscaleServiceClaims) claimants(ctx context.Context, tailnetName string) ([]*ingressgroup.Claimant, error) {
	all, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	var claimants []*ingressgroup.Claimant
	holds := s.Fleets.Hostnames.Holds(ctx)
	groups := map[string]ingressgroup.Group{}
	for _, ts := range all {
		// An object that is moving between tailnets is a claimant on both.
		wantedTailnet := s.tailnetOf(ctx, ts)
		if ts.Status.Tailnet != tailnetName && wantedTailnet != tailnetName {
			continue
		}
		group, known := groups[ts.Spec.ProxyGroup]
		if !known {
			group, err = s.observeGroup(ctx, ts.Spec.ProxyGroup, proxyv1alpha1.ProxyGroupIngress, tailnetName)
			if err != nil {
				return nil, err
			}
			groups[group.Name] = group
		}
		wanted := hostnames.Name{Tailnet: wantedTailnet, Hostname: intent.Hostname(ts)}
		address, _ := netip.ParseAddr(ts.Spec.Address) // Validation reports one that is set and invalid.
		claimants = append(claimants, &ingressgroup.Claimant{
			Key:            ingressgroup.Key{Kind: s.kind(), NamespacedName: client.ObjectKeyFromObject(ts)},
			Version:        ingressgroup.VersionOf(ts, &ts.Status),
			Created:        ts.CreationTimestamp.Time,
			Description:    describe(ts),
			Group:          group,
			WantedHostname: wanted.Hostname,
			WantedTailnet:  wantedTailnet,
			Barred:         ts.Status.Clusters == 0 && holds.Bars(wanted, ts.Namespace),
			Tags:           s.Fleets.TagsOrDefault(intent.Tags(ts.Spec.Tags)),
			Address:        address,
			Ports:          portsOf(&ts.Spec),
			Served:         s.servedPorts(ts),
			Valid:          validation.CheckTailscaleService(ts).Err() == nil,
			Deleting:       deleting(ts),
			ParentVanished: deleting(ts) && shim.ParentVanished(ctx, s.Client, ts),
			Recorded: ingressgroup.Recorded{
				Current:  ts.Status.ObservedGeneration == ts.Generation,
				Clusters: ts.Status.Clusters, Addresses: ts.Status.Addresses, InheritedTags: ts.Status.InheritedTags,
			},
		})
	}
	return claimants, nil
}

// portsOf returns the ports of a TailscaleService as the admin API writes them.
func portsOf(spec *haingressv1alpha1.TailscaleServiceSpec) []string {
	var ports []string
	if spec.Passthrough != nil {
		ports = append(ports, tailnet.AnyPort)
	}
	for _, listener := range spec.Listeners {
		ports = append(ports, tailnet.TCPPort(uint16(listener.Port)))
	}
	return ports
}

// servedPorts returns the ports that the group's writer has found safe to declare, or nil.
func (s tailscaleServiceClaims) servedPorts(ts *haingressv1alpha1.TailscaleService) []string {
	placed, _ := s.placements.Read(ts.Spec.ProxyGroup, client.ObjectKeyFromObject(ts))
	if placed.Version != ingressgroup.VersionOf(ts, &ts.Status) {
		return nil
	}
	return placed.Declaration.Now
}

// post stores the registrations, and queues each object whose registration has changed, and its group.
func (s tailscaleServiceClaims) post(ctx context.Context, tailnetName string, registrations map[types.NamespacedName]ingressgroup.Registration) {
	for _, key := range s.registrations.Post(tailnetName, registrations) {
		s.serviceTrigger.Enqueue(key)
		// A cached read does not fail.
		if ts, _ := kube.Find[haingressv1alpha1.TailscaleService](ctx, s.Client, key.Namespace, key.Name, client.UnsafeDisableDeepCopy); ts != nil {
			s.groupTrigger.Enqueue(types.NamespacedName{Name: ts.Spec.ProxyGroup})
		}
	}
}
