// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package ingressgroup

import (
	"net/netip"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Key identifies a Claimant among those of all kinds.
type Key struct {
	Kind string
	types.NamespacedName
}

// Claimant is an object that holds or asks for the name of a Tailscale Service, described independently of its kind.
type Claimant struct {
	Key Key
	// Version has the hostname that is reserved for the object.
	Version Version
	Created time.Time
	// Description names the object as its user knows it, for messages.
	Description string
	Group       Group

	// WantedHostname and WantedTailnet are what the spec asks for. They differ from Version while the object moves.
	WantedHostname, WantedTailnet string
	// Barred is set if the wanted hostname belongs to another namespace. The object then neither keeps that
	// Tailscale Service in existence, nor has it deleted.
	Barred bool
	// Exclusive is set for an API server proxy, which shares its Tailscale Service with no other cluster.
	Exclusive bool
	// Tags and Ports are what the Tailscale Service should have.
	Tags, Ports []string
	// Address is the IPv4 address that it should have, if the object asks for one.
	Address netip.Addr
	// Served are the ports that it is safe to declare once the Tailscale Service may have hosts, or nil if that is not known.
	Served []string
	// Valid is set if the spec has no errors.
	Valid bool

	Deleting bool
	// ParentVanished is set if the object is being deleted only because the object that it was generated for disappeared
	// without its finalizer running. That is no evidence that the Tailscale Service should be deleted.
	ParentVanished bool

	Recorded Recorded
}

// Recorded is the last Registration as an object's status has it. It is all that is known after a restart, until the admin
// API answers.
type Recorded struct {
	// Current is set if the status is about the current generation.
	Current       bool
	Clusters      int32
	Addresses     []string
	InheritedTags []string
}

// Group is what the registrar needs to know about the ProxyGroup that serves a Claimant.
type Group struct {
	Name string
	// Usable is set if Tailscale Services may be registered for the group. If it waits for a restore, Obstacle may say so.
	Usable   bool
	Obstacle verdict.Verdict
	// Predecessor is the owner ID of the cluster whose devices the group has taken over. This cluster replaces it as the
	// owner of a Tailscale Service. While RecentTakeover is set, it does so even if it is an owner already.
	Predecessor    string
	RecentTakeover bool
}

func (c *Claimant) heldName() proxyconfig.ServiceName {
	return proxyconfig.ServiceNamed(c.Version.Hostname)
}
func (c *Claimant) wantedName() proxyconfig.ServiceName {
	return proxyconfig.ServiceNamed(c.WantedHostname)
}

// actionable reports whether the spec is one to act on: valid, and for the hostname that the object holds.
func (c *Claimant) actionable() bool {
	return c.Valid && !c.Deleting && c.Version.Hostname == c.WantedHostname
}

func (c *Claimant) exclusiveTo() string {
	if c.Exclusive {
		return c.Group.Name
	}
	return ""
}

// competes reports whether only the Demand decides between c and another object that has the same name. Objects of one
// kind reserve hostnames among themselves, except for API server proxies.
func (c *Claimant) competes(other *Claimant) bool {
	return c != other && (c.Key.Kind != other.Key.Kind || c.Exclusive)
}

// displaces reports whether c gets a name that an older holder has too. The object that is already registered keeps the
// name. If neither is, as after a restore, an API server proxy comes before a tenant's object.
func (c *Claimant) displaces(holder *Claimant) bool {
	return c.competes(holder) && holder.Recorded.Clusters == 0 && (c.Recorded.Clusters > 0 || (c.Exclusive && !holder.Exclusive))
}
