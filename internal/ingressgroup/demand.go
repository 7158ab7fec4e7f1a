// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package ingressgroup

import (
	"cmp"
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
)

// Services is a list of a tailnet's Tailscale Services.
type Services = map[proxyconfig.ServiceName]tailnet.Service

// Scope is the tailnet that a Demand is about.
type Scope struct {
	// Tailnet is empty for the default tailnet.
	Tailnet   string
	ClusterID string
	// Ledger has what is known about the Tailscale Services that no object wants. UpdateLedger changes it.
	Ledger *ledger.Entries
	// Grace is how long a Tailscale Service is kept after its object has vanished.
	Grace time.Duration
}

// Demand is what the cluster wants of one tailnet's Tailscale Services.
type Demand struct {
	Scope
	// Claimants are oldest first.
	Claimants []*Claimant

	// owner is how a Tailscale Service's list of owners names this cluster.
	owner string
	// holders has the object that holds each name.
	holders map[proxyconfig.ServiceName]*Claimant
	// claims has the names that are ready to be written.
	claims map[proxyconfig.ServiceName]tailnet.Claim
	// kept has every name that is held or asked for. A Tailscale Service keeps its addresses when its object becomes
	// invalid or loses its group, and when the name passes to another object.
	kept map[proxyconfig.ServiceName]bool
	// keptAlone has those that an API server proxy asks for.
	keptAlone map[proxyconfig.ServiceName]bool
	// deleted has the names that are asked for by objects whose finalizer is running.
	deleted map[proxyconfig.ServiceName]*Claimant
}

// NewDemand returns the Demand of claimants, which must be oldest first.
func NewDemand(scope Scope, claimants []*Claimant) *Demand {
	d := &Demand{
		Scope: scope, Claimants: claimants, owner: tailnet.OwnerID(scope.ClusterID, scope.Tailnet),
		holders:   map[proxyconfig.ServiceName]*Claimant{},
		claims:    map[proxyconfig.ServiceName]tailnet.Claim{},
		kept:      map[proxyconfig.ServiceName]bool{},
		keptAlone: map[proxyconfig.ServiceName]bool{},
		deleted:   map[proxyconfig.ServiceName]*Claimant{},
	}
	for _, c := range claimants {
		if !c.Deleting && !c.Barred && c.WantedTailnet == d.Tailnet {
			d.kept[c.wantedName()] = true
			d.keptAlone[c.wantedName()] = d.keptAlone[c.wantedName()] || c.Exclusive
		}
		if c.Deleting && !c.Barred && !c.ParentVanished {
			d.deleted[c.wantedName()] = c
		}
		name := c.heldName()
		if holder := d.holders[name]; d.holds(c) && (holder == nil || c.displaces(holder)) {
			d.holders[name], d.kept[name] = c, true
		}
	}
	for name, c := range d.holders {
		if c.Group.Usable && c.actionable() {
			d.claims[name] = tailnet.Claim{Cluster: d.owner, Name: name, Tags: c.Tags, Address: c.Address, Ports: c.Served, ExclusiveTo: c.exclusiveTo()}
		}
	}
	return d
}

// holds reports whether a hostname is reserved for c on this tailnet.
func (d *Demand) holds(c *Claimant) bool {
	return c.Version.Hostname != "" && c.Version.Tailnet == d.Tailnet
}

// Keeps reports whether an object holds or asks for a name.
func (d *Demand) Keeps(name proxyconfig.ServiceName) bool { return d.kept[name] }

// needs reports whether an object keeps a Tailscale Service in existence. No tenant keeps that of an API server proxy. The
// group that it names does, whatever its spec asks for, until that spec can be acted on.
func (d *Demand) needs(name proxyconfig.ServiceName, service tailnet.Service) bool {
	if service.ExclusiveTo() == "" {
		return d.kept[name]
	}
	group := d.groupOf(service)
	return d.keptAlone[name] || (group != nil && !group.Deleting && (!group.Group.Usable || !group.actionable()))
}

// OwnsAny reports whether this cluster is an owner of one of services.
func (d *Demand) OwnsAny(services Services) bool {
	for _, service := range services {
		if service.OwnedBy(d.owner) {
			return true
		}
	}
	return false
}

// AnyRegistered returns the name of a Tailscale Service that exists according to an object's status, or "".
func (d *Demand) AnyRegistered() proxyconfig.ServiceName {
	for _, c := range d.Claimants {
		if c.Version.Tailnet == d.Tailnet && c.Recorded.Clusters > 0 {
			// An object that is being deleted gives up its hostname before the Tailscale Service is released.
			return proxyconfig.ServiceNamed(cmp.Or(c.Version.Hostname, c.WantedHostname))
		}
	}
	return ""
}

// Write is a Tailscale Service to store.
type Write struct {
	// Claim is what the write is for. For a release it has only the name.
	Claim   tailnet.Claim
	Service tailnet.Service
	// Release is set if the write removes this cluster from the owners. It is the evidence for that.
	Release *removal.Case
}

// Writes returns what has to be written for services to meet the demand: the releases, and then the claims, oldest first.
func (d *Demand) Writes(services Services, now time.Time) []Write {
	var writes []Write
	for name, service := range services {
		if d.needs(name, service) || !service.OwnedBy(d.owner) {
			continue
		}
		if unwanted := d.unwanted(name, service); removal.Decide(unwanted, now).Action == removal.Remove {
			writes = append(writes, Write{Claim: tailnet.Claim{Name: name}, Service: service.Leave(d.owner), Release: &unwanted})
		}
	}
	for _, c := range d.Claimants {
		name := c.heldName()
		if claim, ok := d.claims[name]; ok && d.holders[name] == c {
			if joined, changed, _ := d.join(services[name], c, claim); changed {
				writes = append(writes, Write{Claim: claim, Service: joined})
			}
		}
	}
	return writes
}

// join is Service.Join, after this cluster has replaced the group's predecessor among the owners.
func (d *Demand) join(service tailnet.Service, c *Claimant, claim tailnet.Claim) (tailnet.Service, bool, error) {
	group := c.Group
	inherits := group.Predecessor != "" && service.OwnedBy(group.Predecessor) && (group.RecentTakeover || !service.OwnedBy(d.owner))
	if inherits {
		service = service.ReplaceOwner(group.Predecessor, d.owner)
	}
	if !service.OwnedBy(d.owner) || service.ExclusiveTo() != claim.ExclusiveTo {
		claim.Ports = c.Ports // No replica is a host yet, so one write is enough.
	}
	joined, changed, err := service.Join(claim)
	return joined, err == nil && (changed || inherits), err
}
