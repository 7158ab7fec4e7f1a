// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

const egressPending = "waiting for the replicas of ProxyGroup %q to forward it"

// egressView is one pass's picture of an egress group. Its methods decide, and do no I/O.
type egressView struct {
	group     *proxyv1alpha1.ProxyGroup
	owner     workload.Owner
	namespace string
	room      int
	// replicas are those that are up.
	replicas []egressReplica
	existing []discoveryv1.EndpointSlice

	// members are oldest first.
	members              []*egressMember
	byKey, byServiceName map[string]*egressMember
	// moved has the entries that are kept for a moment after their Service has left, or while its ClusterIP Service is made anew.
	moved map[string]bool
	// table is what is written: at first from the ConfigMap, and after advance what is to replace that.
	table proxyconfig.EgressTable
}

type egressReplica struct {
	*fleet.Replica
	applied proxyconfig.EgressTable
	// settling keeps a new replica out of every slice.
	settling bool
}

// egressMember is a user's Service that the group carries.
type egressMember struct {
	owner workload.Owner
	// clusterIPService is the ClusterIP Service that was made for it.
	clusterIPService *corev1.Service
	// request is nil if it is on its way elsewhere or has been edited badly, and then what is written stands.
	request *proxyconfig.EgressRequest
	refused bool
	// doubted is set if the last sweep did not find its target, so that the replicas should look again.
	doubted bool
	// obstacle is why its slices cannot be written.
	obstacle error
	// carriers are the replicas that desiredSlices made its endpoints.
	carriers []egressReplica
}

func (m *egressMember) key() string { return workload.TableKey(m.clusterIPService) }

func newEgressView(group *proxyv1alpha1.ProxyGroup, seen *fleet.Observed, namespace string, existing []discoveryv1.EndpointSlice) *egressView {
	view := &egressView{
		group: group, owner: workload.GroupOwner(group.Name), namespace: namespace, room: seen.Room(), existing: existing,
		byKey: map[string]*egressMember{}, byServiceName: map[string]*egressMember{}, moved: map[string]bool{},
	}
	for _, r := range seen.Replicas {
		if r.Up() {
			view.replicas = append(view.replicas, egressReplica{Replica: r, applied: r.Report.EgressTable(r.Pod.Status.PodIPs)})
		}
	}
	return view
}

func (v *egressView) add(m *egressMember) {
	v.members, v.byKey[m.key()], v.byServiceName[m.clusterIPService.Name] = append(v.members, m), m, m
}

// formerMembers returns the Services that have slices here, but are not members so far.
func (v *egressView) formerMembers() []workload.Owner {
	former := map[workload.Owner]bool{}
	for i := range v.existing {
		owner, _ := workload.OwnerOf(&v.existing[i])
		if owner != v.owner && v.byServiceName[v.existing[i].Labels[discoveryv1.LabelServiceName]] == nil {
			former[owner] = true
		}
	}
	return slices.Collect(maps.Keys(former))
}

// existingFor returns the slices of the health Service, or else those of all others.
func (v *egressView) existingFor(health bool) []discoveryv1.EndpointSlice {
	return slices.DeleteFunc(slices.Clone(v.existing), func(slice discoveryv1.EndpointSlice) bool { return v.owner.Owns(&slice) != health })
}

func (v *egressView) applied() []proxyconfig.EgressTable {
	var tables []proxyconfig.EgressTable
	for _, r := range v.replicas {
		tables = append(tables, r.applied)
	}
	return tables
}

func (v *egressView) anyPodIP() string {
	if len(v.replicas) == 0 {
		return ""
	}
	return v.replicas[0].Pod.Status.PodIP
}

// advance replaces the table with the next one.
func (v *egressView) advance() {
	var requests []proxyconfig.EgressRequest
	for _, m := range v.members {
		if m.request != nil {
			requests = append(requests, *m.request)
		}
	}
	var refused map[string]bool
	v.table, refused = v.table.Next(requests, func(key string) bool { return v.byKey[key] != nil || v.moved[key] }, v.applied(), v.room)
	for key := range refused {
		v.byKey[key].refused = true
	}
}

func (v *egressView) hasApplied(r egressReplica) bool {
	return maps.EqualFunc(r.applied, v.table, proxyconfig.EgressEntry.Equal)
}

// lacks reports whether a replica has looked for the target of an entry, and not found it.
func (v *egressView) lacks(r egressReplica, key string) bool {
	applied, ok := r.applied[key]
	return ok && applied.Target == v.table[key].Target && len(applied.Resolved) == 0
}

// unresolved says which Pod lacks which target, or may. A change to either deserves a prompt second look.
func (v *egressView) unresolved() string {
	var lacking []string
	for key, entry := range v.table {
		for _, r := range v.replicas {
			if m := v.byKey[key]; v.lacks(r, key) || (m != nil && m.doubted) {
				lacking = append(lacking, fmt.Sprint(r.Pod.UID, entry.Target))
			}
		}
	}
	slices.Sort(lacking)
	return strings.Join(lacking, " ")
}

// desiredSlices returns the slices of the members' Services, and those of the health Service.
func (v *egressView) desiredSlices(health *corev1.Service) (traffic, healthSlices []*discoveryv1.EndpointSlice) {
	for _, m := range v.members {
		var ports []proxyconfig.PortMap
		ports, m.carriers = v.carriersOf(m.key())
		var endpoints []workload.Endpoint
		for _, r := range m.carriers {
			for _, podIP := range r.Pod.Status.PodIPs {
				// A replica cannot forward from one family to the other.
				ip, _ := netip.ParseAddr(podIP.IP)
				if slices.ContainsFunc(r.applied[m.key()].Resolved, func(target netip.Addr) bool { return target.Is4() == ip.Is4() }) {
					endpoints = append(endpoints, workload.Endpoint{Pod: r.Pod, IP: ip})
				}
			}
		}
		for _, family := range m.clusterIPService.Spec.IPFamilies {
			traffic = append(traffic, m.owner.Slice(v.namespace, m.clusterIPService.Name, v.owner, family, ports, endpoints))
		}
		m.carriers = slices.DeleteFunc(m.carriers, func(r egressReplica) bool {
			return !slices.ContainsFunc(endpoints, func(e workload.Endpoint) bool {
				return e.Pod == r.Pod && slices.Contains(m.clusterIPService.Spec.IPFamilies, workload.FamilyOf(e.IP))
			})
		})
	}

	var endpoints []workload.Endpoint
	for _, r := range v.replicas {
		if ip, err := netip.ParseAddr(r.Pod.Status.PodIP); err == nil && v.hasCaughtUp(r) {
			endpoints = append(endpoints, workload.Endpoint{Pod: r.Pod, IP: ip})
		}
	}
	for _, family := range health.Spec.IPFamilies {
		healthSlices = append(healthSlices,
			v.owner.Slice(v.namespace, health.Name, v.owner, family, []proxyconfig.PortMap{workload.HealthPortMap}, endpoints))
	}
	return traffic, healthSlices
}

// carriersOf returns the replicas whose own reports show an entry's target resolved and its ports installed. Until one
// has a new port, it returns the ports that they all have, so that adding a port does not interrupt the others.
func (v *egressView) carriersOf(key string) ([]proxyconfig.PortMap, []egressReplica) {
	entry, written := v.table[key]
	resolved := slices.DeleteFunc(slices.Clone(v.replicas), func(r egressReplica) bool {
		return !written || r.settling || r.applied[key].Target != entry.Target || len(r.applied[key].Resolved) == 0
	})
	if complete := slices.DeleteFunc(slices.Clone(resolved), func(r egressReplica) bool {
		return !r.applied[key].Covers(entry.Target, entry.Ports)
	}); len(complete) > 0 {
		return entry.Ports, complete
	}
	shared := slices.DeleteFunc(slices.Clone(entry.Ports), func(port proxyconfig.PortMap) bool {
		return slices.ContainsFunc(resolved, func(r egressReplica) bool { return !slices.Contains(r.applied[key].Ports, port) })
	})
	if len(shared) == 0 {
		return entry.Ports, nil
	}
	return shared, resolved
}

// hasCaughtUp reports whether a replica has joined the health Service, or may: it has looked at every entry that
// another carries. It need not have found the target, so that no one Service holds up a rollout.
func (v *egressView) hasCaughtUp(r egressReplica) bool {
	return v.hasJoined(r) || !r.settling && !slices.ContainsFunc(v.members, func(m *egressMember) bool {
		return len(m.carriers) > 0 && !r.applied[m.key()].Equal(v.table[m.key()])
	})
}

// hasJoined reports whether the health Service leads to a replica.
func (v *egressView) hasJoined(r egressReplica) bool {
	return slices.ContainsFunc(v.existing, func(slice discoveryv1.EndpointSlice) bool {
		return v.owner.Owns(&slice) && workload.Lists(&slice, r.Pod)
	})
}

// canSpare reports whether a replica has yet to join others that have traffic to carry.
func (v *egressView) canSpare(r egressReplica) bool {
	return len(v.table) > 0 && !v.hasJoined(r) && slices.ContainsFunc(v.replicas, v.hasJoined)
}

// routes returns how each member stands, after desiredSlices.
func (v *egressView) routes() map[types.NamespacedName]route {
	routes := make(map[types.NamespacedName]route, len(v.members))
	for _, m := range v.members {
		if m.request != nil {
			routes[m.owner.NamespacedName] = route{
				request: *m.request, verdict: v.judge(m), configured: !m.refused, endpoints: int32(len(m.carriers)), wanted: intent.Replicas(v.group),
			}
		}
	}
	return routes
}

func (v *egressView) judge(m *egressMember) verdict.Verdict {
	key, target := m.key(), cmp.Or(m.request.Target.FQDN, m.request.Target.IP)
	installed := func(r egressReplica) bool { return r.applied[key].Covers(v.table[key].Target, v.table[key].Ports) }
	ip, _ := netip.ParseAddr(m.request.Target.IP)
	familiesOutdated := ip.IsValid() && !slices.Contains(m.clusterIPService.Spec.IPFamilies, workload.FamilyOf(ip))
	switch {
	case m.refused:
		full := fleet.Full(v.group.Name)
		full.Message += fmt.Sprintf(". A group also has at most %d ports", proxyconfig.LastEgressPort-proxyconfig.FirstEgressPort+1)
		return full
	case len(v.replicas) == 0:
		return fleet.NoReplicas(v.group)
	case m.obstacle != nil:
		return verdict.Of(m.obstacle)
	case slices.ContainsFunc(m.carriers, func(r egressReplica) bool { return installed(r) && r.Report.Ignores(r.applied[key].Resolved...) }):
		return unrouted(target)
	case slices.ContainsFunc(m.carriers, installed):
		return verdict.OK(meta.ReasonServing, "ProxyGroup %q forwards to %s", v.group.Name, target)
	case slices.ContainsFunc(v.replicas, func(r egressReplica) bool { return v.lacks(r, key) }):
		return fleet.Unresolved(target)
	case slices.ContainsFunc(v.replicas, installed) && !familiesOutdated:
		return verdict.Stall(meta.ReasonTargetUnresolved, "%s has no address in a family that the Pods of ProxyGroup %q have", target, v.group.Name)
	}
	return verdict.Wait(meta.ReasonConfigPending, egressPending, v.group.Name)
}
