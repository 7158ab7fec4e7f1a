// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package inspect

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"tailscale.com/net/tsaddr"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
)

// Policy is the part of a tailnet policy file that a cluster needs.
type Policy struct {
	// Groups has the sources of Grants. They are empty, so that the policy lets nobody in until an admin fills them.
	Groups        map[string][]string `json:"groups,omitempty"`
	TagOwners     map[string][]string `json:"tagOwners"`
	AutoApprovers AutoApprovers       `json:"autoApprovers,omitzero"`
	NodeAttrs     []NodeAttr          `json:"nodeAttrs,omitempty"`
	Grants        []Grant             `json:"grants,omitempty"`

	// tagWarnings are about the tags that the grants for kubectl and for recordings rely on.
	tagWarnings []string
}

// AutoApprovers says which tags may offer what, with no approval in the admin console.
type AutoApprovers struct {
	Routes   map[string][]string `json:"routes,omitempty"`
	ExitNode []string            `json:"exitNode,omitempty"`
	Services map[string][]string `json:"services,omitempty"`
}

// NodeAttr gives the devices with some tags an attribute.
type NodeAttr struct {
	Target []string `json:"target"`
	Attr   []string `json:"attr"`
}

// Policy returns what the objects on a Tailnet need, if the operator's OAuth client has operatorTag. An empty name means
// the default tailnet.
func (c *Cluster) Policy(tailnetName, operatorTag string) (Policy, error) {
	if tailnetName != "" && c.tailnets != nil && c.tailnets.get("", tailnetName) == nil {
		return Policy{}, fmt.Errorf("there is no Tailnet %q; `kubectl get tailnets` lists them", tailnetName)
	}
	policy := Policy{TagOwners: map[string][]string{operatorTag: {}}}
	for _, tags := range c.tagSets(tailnetName) {
		for _, tag := range tags {
			// An OAuth client gives out exactly its own tags, or owned ones. So to be combined with others, its tag must own itself.
			if tag != operatorTag || len(tags) > 1 {
				policy.TagOwners[tag] = []string{operatorTag}
			}
		}
	}

	var funnel []string
	subjects := c.subjectsOn(tailnetName)
	for _, s := range subjects {
		if s.funnel {
			funnel = union(funnel, s.tags)
		}
		if connector, ok := s.object.(*proxyv1alpha1.Connector); ok {
			policy.AutoApprovers.addRoutes(connector, s.tags)
		}
		if group := c.groups.get("", s.group); group != nil && s.groupType == proxyv1alpha1.ProxyGroupIngress && group.Spec.Type == s.groupType {
			policy.AutoApprovers.addService(s.tags, c.group(group).tags)
		}
		if s.apiServer != nil {
			policy.AutoApprovers.addService(s.tags, s.tags)
		}
	}
	c.addGrants(&policy, subjects)
	if len(funnel) > 0 {
		policy.NodeAttrs = []NodeAttr{{Target: funnel, Attr: []string{"funnel"}}}
	}
	return policy, nil
}

// FitHeadscale removes the parts for which Headscale would reject the whole policy, and says what each was for.
func (p *Policy) FitHeadscale() (removed []string) {
	if p.AutoApprovers.Services != nil {
		removed = append(removed, "Tailscale Services, which a ProxyGroup of type ingress or kube-apiserver needs")
	}
	if p.NodeAttrs != nil {
		removed = append(removed, "Funnel")
	}
	if p.keepOnlyRelayGrants() {
		removed = append(removed, "the API server proxy and session recording, with their grants, and those of Gateways")
	}
	p.AutoApprovers.Services, p.NodeAttrs = nil, nil
	return removed
}

// IsHeadscale asks the control plane of a Tailnet whether it is Headscale. An empty name means the default tailnet.
func (c *Cluster) IsHeadscale(ctx context.Context, tailnetName string) (bool, error) {
	var spec proxyv1alpha1.TailnetSpec
	if obj := c.tailnets.get("", tailnetName); obj != nil {
		spec = obj.Spec
	} else if tailnetName != "" {
		return false, fmt.Errorf("cannot read Tailnet %q, which names its control plane", tailnetName)
	}
	controlPlane, err := tailnet.New(c.Operator.Tailnet(tailnetName, spec), c.client)
	if err != nil {
		return false, err
	}
	return controlPlane.IsHeadscale(ctx)
}

func (a *AutoApprovers) addRoutes(connector *proxyv1alpha1.Connector, tags []string) {
	routing, _ := intent.ParseConnector(&connector.Spec)
	if routing.AppConnector {
		routing.Routes = tsaddr.ExitRoutes() // It learns routes to any address.
	}
	for _, route := range routing.Routes {
		a.Routes = approve(a.Routes, route.String(), tags)
	}
	if routing.ExitNode {
		a.ExitNode = union(a.ExitNode, tags)
	}
}

func (a *AutoApprovers) addService(serviceTags, hostTags []string) {
	for _, tag := range serviceTags {
		a.Services = approve(a.Services, tag, hostTags)
	}
}

func approve(approvers map[string][]string, what string, tags []string) map[string][]string {
	if approvers == nil {
		approvers = map[string][]string{}
	}
	approvers[what] = union(approvers[what], tags)
	return approvers
}

func union(a, b []string) []string { return sets.List(sets.New(a...).Insert(b...)) }

func (c *Cluster) subjectsOn(tailnetName string) []*subject {
	return slices.DeleteFunc(c.subjects(), func(s *subject) bool { return c.tailnetOf(s) != tailnetName })
}

// tagSets returns each combination of tags that an object on a tailnet asks for. For the default tailnet it includes the
// default tags.
func (c *Cluster) tagSets(tailnetName string) [][]string {
	var all [][]string
	if tailnetName == "" {
		all = append(all, union(c.Operator.TagsOrDefault(nil), nil))
	}
	for _, s := range c.subjectsOn(tailnetName) {
		// A route, and egress on a group, have no identity of their own.
		if (s.group == "" && len(s.parents) == 0) || s.groupType == proxyv1alpha1.ProxyGroupIngress {
			all = append(all, union(s.tags, nil))
		}
	}
	slices.SortFunc(all, slices.Compare)
	return slices.CompactFunc(all, slices.Equal)
}
