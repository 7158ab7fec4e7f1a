// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// demand is what the cluster wants of a tailnet's Services.
type demand struct {
	cluster string
	all     []*haingressv1alpha1.TailscaleService
	// holders has the object that holds each name.
	holders map[proxyconfig.ServiceName]*haingressv1alpha1.TailscaleService
	// claims has the names that are ready to be written.
	claims map[proxyconfig.ServiceName]tailnet.Claim
	// kept has every name that is held or asked for. A Service keeps its addresses through a bad edit, the loss of
	// its group, and a change of hands.
	kept map[proxyconfig.ServiceName]bool
	// deleted has the names that objects which are going through our finalizer ask for.
	deleted map[proxyconfig.ServiceName]*haingressv1alpha1.TailscaleService
	// groups has the ProxyGroup of every holder.
	groups map[string]carrier

	// page has what is known of the names that nothing keeps, and grace is how long one with no known cause stays.
	page  *ledger.Page
	grace time.Duration
}

// carrier is what the registrar needs to know of a ProxyGroup.
type carrier struct {
	// usable is set if Services may be registered for it. If it is waiting for a restore, obstacle may say so.
	usable   bool
	obstacle verdict.Verdict
	// predecessor is the owner whose place this cluster takes, because it has taken over the group's devices.
	// While the takeover is recent, that is so even of a Service that this cluster has joined already.
	predecessor string
	recent      bool
}

func (r *registrar) carrier(ctx context.Context, name string) (carrier, error) {
	group, err := kube.Find[proxyv1alpha1.ProxyGroup](ctx, r.Client, "", name, client.UnsafeDisableDeepCopy)
	if validation.CheckGroupRef(name, group, proxyv1alpha1.ProxyGroupIngress) != nil || group.Spec.Tailnet != r.tailnet {
		return carrier{}, err
	}
	seen, err := r.Fleets.Observe(ctx, workload.GroupOwner(name))
	c := carrier{usable: !fleet.IsRestored(group) && !seen.Foreign(), obstacle: fleet.Obstacle(group)}
	if previous, at := seen.Predecessor(); previous != "" && previous != r.Fleets.ClusterID {
		c.predecessor, c.recent = tailnet.OwnerID(previous, r.tailnet), time.Since(at) < r.Fleets.OrphanGrace
	}
	return c, err
}

func (r *registrar) demand(ctx context.Context) (demand, error) {
	// The ledger is read first, so that the objects are at least as new as what it says of their names.
	page, err := r.Fleets.Ledger.Open(ctx, r.tailnet)
	if err != nil {
		return demand{}, err
	}
	all, err := r.list(ctx)
	if err != nil {
		return demand{}, err
	}
	// One that is moving between tailnets is on both.
	all = slices.DeleteFunc(all, func(ts *haingressv1alpha1.TailscaleService) bool {
		return ts.Status.Tailnet != r.tailnet && r.tailnetOf(ctx, ts) != r.tailnet
	})
	d := demand{
		cluster: r.ownerID(),
		all:     all,
		holders: map[proxyconfig.ServiceName]*haingressv1alpha1.TailscaleService{},
		claims:  map[proxyconfig.ServiceName]tailnet.Claim{},
		kept:    map[proxyconfig.ServiceName]bool{},
		deleted: map[proxyconfig.ServiceName]*haingressv1alpha1.TailscaleService{},
		groups:  map[string]carrier{},
		page:    page,
		grace:   r.Fleets.OrphanGrace,
	}
	if r.Uninstall.Requested(ctx) {
		d.grace = 0
	}
	for _, ts := range all {
		if !deleting(ts) && r.tailnetOf(ctx, ts) == r.tailnet {
			d.kept[proxyconfig.ServiceNamed(intent.Hostname(ts))] = true
		}
		if deleting(ts) && !r.parentVanished(ctx, ts) {
			d.deleted[proxyconfig.ServiceNamed(intent.Hostname(ts))] = ts
		}
		name := proxyconfig.ServiceNamed(ts.Status.Hostname)
		if ts.Status.Hostname == "" || ts.Status.Tailnet != r.tailnet || d.holders[name] != nil {
			continue
		}
		d.holders[name], d.kept[name] = ts, true

		groupName := ts.Spec.ProxyGroup
		if _, known := d.groups[groupName]; !known {
			if d.groups[groupName], err = r.carrier(ctx, groupName); err != nil {
				return demand{}, err
			}
		}
		if d.groups[groupName].usable && actionable(ts) {
			d.claims[name] = r.claimOf(ts)
		}
	}
	return d, nil
}

// anyRegistered returns the name of a Service that was last known to exist on a tailnet, if there is one.
func (d demand) anyRegistered(tailnetName string) proxyconfig.ServiceName {
	for _, ts := range d.all {
		// One that is being deleted gives up its hostname before it is released.
		if ts.Status.Tailnet == tailnetName && ts.Status.Clusters > 0 {
			return proxyconfig.ServiceNamed(cmp.Or(ts.Status.Hostname, intent.Hostname(ts)))
		}
	}
	return ""
}

// actionable reports whether a TailscaleService's spec is one to act on: valid, and for the hostname that it holds.
func actionable(ts *haingressv1alpha1.TailscaleService) bool {
	return !deleting(ts) && ts.Status.Hostname == intent.Hostname(ts) && validation.CheckTailscaleService(ts).Err() == nil
}

func (r *registrar) claimOf(ts *haingressv1alpha1.TailscaleService) tailnet.Claim {
	claim := tailnet.Claim{
		Cluster: r.ownerID(), Name: proxyconfig.ServiceNamed(ts.Status.Hostname), Tags: r.Fleets.TagsOrDefault(intent.Tags(ts.Spec.Tags)),
	}
	if ts.Spec.Passthrough != nil {
		claim.Ports = []string{tailnet.AnyPort}
	}
	for _, listener := range ts.Spec.Listeners {
		claim.Ports = append(claim.Ports, fmt.Sprintf("tcp:%d", listener.Port))
	}
	return claim
}

// write is a Service to store, and the claim that it is for. A release has a claim with only the name, and its case.
type write struct {
	claim   tailnet.Claim
	service tailnet.Service
	release *removal.Case
}

// writes returns what has to be written for the listed services to meet the demand, oldest claim first.
func (d demand) writes(services map[proxyconfig.ServiceName]tailnet.Service) []write {
	var writes []write
	for name, service := range services {
		if d.kept[name] || !service.OwnedBy(d.cluster) {
			continue
		}
		if unwanted := d.unwanted(name); removal.Decide(unwanted, time.Now()).Action == removal.Remove {
			writes = append(writes, write{claim: tailnet.Claim{Name: name}, service: service.Leave(d.cluster), release: &unwanted})
		}
	}
	for _, ts := range d.all {
		name := proxyconfig.ServiceNamed(ts.Status.Hostname)
		if claim, ok := d.claims[name]; ok && d.holders[name] == ts {
			if joined, changed, _ := d.join(services[name], ts, claim); changed {
				writes = append(writes, write{claim: claim, service: joined})
			}
		}
	}
	return writes
}

// join is Service.Join, after this cluster has taken the place of one that it succeeds.
func (d demand) join(service tailnet.Service, ts *haingressv1alpha1.TailscaleService, claim tailnet.Claim) (tailnet.Service, bool, error) {
	group := d.groups[ts.Spec.ProxyGroup]
	inherits := group.predecessor != "" && service.OwnedBy(group.predecessor) && (group.recent || !service.OwnedBy(d.cluster))
	if inherits {
		service = service.ReplaceOwner(group.predecessor, d.cluster)
	}
	joined, changed, err := service.Join(claim)
	return joined, err == nil && (changed || inherits), err
}

// registrationOf returns how an object stands on the tailnet, if there is anything to say yet. outage is why the last
// list is out of date.
func (r *registrar) registrationOf(ts *haingressv1alpha1.TailscaleService, wanted demand, outage error) (registration, bool) {
	name := proxyconfig.ServiceNamed(ts.Status.Hostname)
	switch {
	case deleting(ts) && ts.Status.Hostname == "":
		v, known := r.releaseOf(ts, wanted, outage)
		return registration{verdict: v}, known
	case wanted.holders[name] != ts:
		return registration{}, false
	case r.services == nil:
		return r.remembered(ts, outage), true
	}

	service := r.services[name]
	facts := registration{verdict: verdict.OK(meta.ReasonServing, "")}
	if service.OwnedBy(wanted.cluster) {
		facts.clusters, facts.addresses = int32(service.Owners()), service.Addresses()
	}
	claim, claimed := wanted.claims[name]
	if obstacle := wanted.groups[ts.Spec.ProxyGroup].obstacle; !claimed && facts.clusters == 0 && obstacle.Reason != "" {
		return registration{verdict: obstacle}, true
	} else if !claimed {
		return facts, facts.clusters > 0
	}
	facts.fresh = r.created[name]
	switch _, changed, err := wanted.join(service, ts, claim); {
	case err != nil:
		facts.verdict = verdict.Of(err)
	case changed:
		facts.verdict = r.whyNotYet(name, outage, verdict.Wait(meta.ReasonConfigPending, configPending, ts.Spec.ProxyGroup))
	case !tailnet.SameSet(service.Tags(), claim.Tags):
		facts.verdict.Message = fmt.Sprintf(", shared by %d clusters, with the tags of the first: %s", facts.clusters, strings.Join(service.Tags(), ", "))
	case facts.clusters > 1:
		facts.verdict.Message = fmt.Sprintf(", shared by %d clusters", facts.clusters)
	}
	return facts, true
}

func (r *registrar) whyNotYet(name proxyconfig.ServiceName, outage error, otherwise verdict.Verdict) verdict.Verdict {
	if outage != nil {
		return verdict.Of(outage)
	}
	if failed, ok := r.failures[name]; ok {
		return failed.verdict
	}
	return otherwise
}

// remembered stands in for a registration when the admin API has been down since the operator started, so that what
// was being served stays so.
func (r *registrar) remembered(ts *haingressv1alpha1.TailscaleService, outage error) registration {
	// The status is read only once, because it loses its addresses whenever no replica serves.
	before, _ := r.registrations.Read(r.tailnet, client.ObjectKeyFromObject(ts))
	if before.version.uid == ts.UID && before.version.hostname == ts.Status.Hostname {
		if before.version.generation != ts.Generation || !before.verdict.IsReady() {
			before.verdict = verdict.Of(outage) // The tailnet has not heard of the edit.
		}
		return before
	}

	facts := registration{verdict: verdict.Of(outage), clusters: ts.Status.Clusters}
	if facts.clusters > 0 && ts.Status.ObservedGeneration == ts.Generation {
		facts.verdict = verdict.OK(meta.ReasonServing, "")
		if recorded := verdict.Recorded(ts.Status.Status); recorded.IsReady() {
			_, facts.verdict.Message, _ = strings.Cut(recorded.Message, ts.Status.FQDN)
		}
	}
	for _, text := range ts.Status.Addresses {
		if address, err := netip.ParseAddr(text); err == nil {
			facts.addresses = append(facts.addresses, address)
		}
	}
	return facts
}

// releaseOf returns a Ready verdict once a deleted object has nothing left on the tailnet.
func (r *registrar) releaseOf(ts *haingressv1alpha1.TailscaleService, wanted demand, outage error) (verdict.Verdict, bool) {
	name := proxyconfig.ServiceNamed(intent.Hostname(ts))
	released := verdict.OK(meta.ReasonWithdrawing, "")
	switch {
	case wanted.kept[name], wanted.deleted[name] == nil, verdict.Of(outage).Reason == meta.ReasonInUseElsewhere:
		return released, true
	case r.services == nil && ts.Status.Clusters == 0:
		// It was never seen to be registered. If it was after all, the ledger has the first list that succeeds release it.
		return released, true
	case r.services != nil && !r.services[name].OwnedBy(wanted.cluster) && (outage == nil || ts.Status.Clusters == 0):
		return released, true
	}
	v := r.whyNotYet(name, outage, verdict.Verdict{})
	return v, v.Reason != ""
}
