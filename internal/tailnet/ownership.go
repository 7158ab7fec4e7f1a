// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tailnet

import (
	"encoding/json"
	"maps"
	"net/netip"
	"slices"

	"tailscale.com/client/tailscale/v2"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// ownersAnnotation lists the clusters that share a Tailscale Service. Tailscale's operator reads and writes it too.
const ownersAnnotation = "tailscale.com/owner-references"

type ownerList struct {
	Refs []ownerRef `json:"ownerRefs"`
}

type ownerRef struct {
	OperatorID string `json:"operatorID"`
	// Resource is set by an owner that does not share the Tailscale Service with other clusters.
	Resource json.RawMessage `json:"resource,omitempty"`
}

// newService parses the owners of a Tailscale Service. If the annotation is unreadable there are none, so
// the operator treats the Tailscale Service as someone else's.
func newService(api tailscale.Service) Service {
	var list ownerList
	if json.Unmarshal([]byte(api.Annotations[ownersAnnotation]), &list) != nil {
		return Service{api: api}
	}
	return Service{api: api, owners: slices.Clip(list.Refs)}
}

func (s Service) withOwners(refs []ownerRef) Service {
	encoded, _ := json.Marshal(ownerList{Refs: refs}) // Resource was decoded from JSON.
	s.owners = slices.Clip(refs)
	// An owner that comes back, perhaps with another operator, must not find its old ports.
	return s.annotated(ownersAnnotation, string(encoded)).withOwnerPorts(s.ownerPorts())
}

// annotated returns the Service with an annotation set, or removed if value is empty.
func (s Service) annotated(key, value string) Service {
	if s.api.Annotations[key] == value {
		return s
	}
	annotations := map[string]string{}
	maps.Copy(annotations, s.api.Annotations)
	annotations[key] = value
	if value == "" {
		delete(annotations, key)
	}
	s.api.Annotations = annotations
	return s
}

func (r ownerRef) exclusive() bool { return len(r.Resource) > 0 && string(r.Resource) != "null" }

// resourceRef is the Resource of an API server proxy. Tailscale's operator writes one with no APIGroup.
type resourceRef struct {
	APIGroup string `json:"apiGroup,omitempty"`
	Kind     string `json:"kind"`
	Name     string `json:"name"`
}

func groupRef(name string) resourceRef {
	return resourceRef{APIGroup: proxyv1alpha1.GroupVersion.Group, Kind: "ProxyGroup", Name: name}
}

// resource returns Resource, or the zero value if that is absent or malformed.
func (r ownerRef) resource() (ref resourceRef) {
	if r.exclusive() {
		_ = json.Unmarshal(r.Resource, &ref)
	}
	return ref
}

// ExclusiveTo returns the ProxyGroup of this operator that has the Service to itself, or "".
func (s Service) ExclusiveTo() string {
	if len(s.owners) != 1 {
		return ""
	}
	if ref := s.owners[0].resource(); ref == groupRef(ref.Name) {
		return ref.Name
	}
	return ""
}

// OwnerID returns the name of a cluster in a Tailscale Service's owner list. It differs for each Tailnet object,
// because two of those may lead to the same tailnet, and each would otherwise release the other's Tailscale
// Services.
func OwnerID(cluster, tailnetName string) string {
	if tailnetName == "" {
		return cluster
	}
	return cluster + "/" + tailnetName
}

// Owners returns how many clusters own the Service.
func (s Service) Owners() int { return len(s.owners) }

// OwnedBy reports whether cluster is one of the clusters that share the Service, or has it for one of its ProxyGroups.
func (s Service) OwnedBy(cluster string) bool {
	return slices.ContainsFunc(s.owners, func(r ownerRef) bool { return r.OperatorID == cluster && (!r.exclusive() || s.ExclusiveTo() != "") })
}

// Claim is the desired state of a Tailscale Service for one cluster.
type Claim struct {
	Cluster string
	Name    proxyconfig.ServiceName
	Tags    []string
	// Address is the IPv4 address to have. If it is zero, any will do.
	Address netip.Addr
	// Ports are those that every host in the cluster serves. Nil means no change.
	Ports []string
	// ExclusiveTo is the ProxyGroup of an API server proxy. Its callers must never reach another cluster.
	ExclusiveTo string
}

func (c Claim) owner() ownerRef {
	ref := ownerRef{OperatorID: c.Cluster}
	if c.ExclusiveTo != "" {
		ref.Resource, _ = json.Marshal(groupRef(c.ExclusiveTo)) // Strings always encode.
	}
	return ref
}

// mayHaveAlone reports whether a claim may become the only owner of the Service: its cluster has it alone already, perhaps
// for another object, or for the same ProxyGroup under Tailscale's operator. That of an API server proxy passes only to
// another, since its callers send it their credentials.
func (s Service) mayHaveAlone(claim Claim) bool {
	if len(s.owners) != 1 || s.owners[0].OperatorID != claim.Cluster {
		return false
	}
	if claim.ExclusiveTo == "" {
		return !s.owners[0].exclusive()
	}
	return s.OwnedBy(claim.Cluster) || s.owners[0].resource().Name == claim.ExclusiveTo
}

// Join returns the Service with claim applied, and whether that changed it. The zero Service represents one
// that does not exist yet.
//
// Clusters that share a Service must not undo each other's writes: its first owner sets the tags, and all of them work out
// the same ports.
func (s Service) Join(claim Claim) (joined Service, changed bool, err error) {
	owners := s.owners
	switch {
	case s.api.Name == "":
		s.api = tailscale.Service{Name: string(claim.Name), Comment: "Managed by tailnet-operator. Edits made here are undone."}
	case s.mayHaveAlone(claim):
		if s.ExclusiveTo() != claim.ExclusiveTo {
			owners = []ownerRef{claim.owner()}
			s, changed = s.withOwners(owners), true
		}
	case len(owners) == 0 || claim.ExclusiveTo != "" || slices.ContainsFunc(owners, ownerRef.exclusive):
		return s, false, verdict.Stall(meta.ReasonHostnameTaken,
			"Tailscale Service %q already exists and cannot be shared with this cluster, so the operator does not change it; "+
				"delete it in the admin console, or choose another hostname", claim.Name)
	}

	joined = s
	if !s.OwnedBy(claim.Cluster) {
		owners = append(owners, claim.owner())
		joined, changed = s.withOwners(owners), true
	}
	if owners[0].OperatorID == claim.Cluster && !SameSet(s.api.Tags, claim.Tags) {
		joined.api.Tags, changed = claim.Tags, true
	}
	if claim.Address.IsValid() && !slices.Contains(s.Addresses(), claim.Address) {
		if owners[0].OperatorID != claim.Cluster {
			return s, false, verdict.Stall(meta.ReasonInvalid, "another cluster created Tailscale Service %q, so only that one can change its address; "+
				"ask for none, or for the one that it has", claim.Name)
		}
		joined, changed = joined.withAddress(claim.Address), true
	}
	joined = joined.withPorts(claim.Cluster, claim.Ports)
	changed = changed || !SameSet(s.api.Ports, joined.api.Ports) || s.api.Annotations[portsAnnotation] != joined.api.Annotations[portsAnnotation]
	return joined, changed, nil
}

// Leave returns the Service with cluster removed from its owners.
func (s Service) Leave(cluster string) Service {
	return s.withOwners(slices.DeleteFunc(slices.Clone(s.owners), func(r ownerRef) bool { return r.OperatorID == cluster }))
}

// ReplaceOwner returns the Service with owner replaced by heir in its owner list.
func (s Service) ReplaceOwner(owner, heir string) Service {
	refs := s.Leave(heir).owners
	for i := range refs {
		if refs[i].OperatorID == owner {
			refs[i].OperatorID = heir
		}
	}
	return s.withOwners(refs)
}

// SameSet reports whether two lists of tags or ports are equal, ignoring order.
func SameSet(a, b []string) bool {
	return slices.Equal(a, b) || slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
