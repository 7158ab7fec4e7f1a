// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package inspect

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// gatewayUsers stands in for whoever the admin wants to let reach the Gateways.
const gatewayUsers = "group:gateway-users"

// accessLinks says who may reach a route: one link for each place on the way that has a policy.
func (c *Cluster) accessLinks(s *subject) []*Link {
	var links []*Link
	seen := map[string]bool{}
	add := func(key gateway.Key, obj client.Object, only string) {
		for _, l := range c.guardLinks(key, obj, only) {
			if !seen[l.Name+l.Detail] {
				seen[l.Name+l.Detail], links = true, append(links, l)
			}
		}
	}
	for _, p := range s.parents {
		if g := c.gateways.get(p.gateway.Namespace, p.gateway.Name); p.key == p.gateway {
			add(p.gateway, g, p.section)
		} else {
			add(p.gateway, g, noListener)
			add(p.key, c.listenerSets.get(p.key.Namespace, p.key.Name), p.section)
		}
	}
	add(gateway.KeyOf(gateway.Kind(s.kind), s.object), s.object, "")

	if len(links) == 0 {
		return []*Link{{Kind: "Access", Finding: fine("everyone whom the tailnet policy lets reach the Gateway")}}
	}
	return links
}

// noListener is no listener's name.
const noListener = "*"

// guardLinks returns the policies on an object and on its sections, or on only one of those.
func (c *Cluster) guardLinks(key gateway.Key, obj client.Object, only string) []*Link {
	if c.cannotRead(gateway.KindAccessPolicy, key.Namespace) || c.cannotRead(key.Kind, key.Namespace) {
		return []*Link{{Kind: "Access", Name: "to " + key.Describe(), Finding: hidden("the AccessPolicies there")}}
	}
	guard := gateway.GuardOf(slices.Values(c.accessPolicies.sorted()), key, gateway.SectionsOf(obj))
	var links []*Link
	add := func(place string, refs []routetable.PolicyRef) {
		for _, ref := range refs {
			callers := admitted(gateway.Compile(c.accessPolicies.get(key.Namespace, path.Base(ref.Name))))
			l := &Link{Kind: "Access", Name: "to " + place, Finding: fine("only %s, by %s", callers, ref.Name)}
			if callers == "" || ref.Shut {
				l.Finding = Finding{Health: Warning, Detail: "nobody, by " + ref.Name}.withFix("unless that is meant, see the status of the AccessPolicy")
			}
			links = append(links, l)
		}
	}
	add(key.Describe(), guard.Whole)
	part := "rule"
	if !slices.Contains(gateway.RouteKinds, key.Kind) {
		part = "listener"
	}
	for _, section := range slices.Sorted(maps.Keys(guard.BySection)) {
		if only == "" || only == section {
			add(fmt.Sprintf("%s %q", part, section), guard.BySection[section])
		}
	}
	return links
}

func admitted(policy *routetable.Policy) string {
	callers := slices.Concat(policy.Users, policy.Tags)
	for _, capability := range policy.Capabilities {
		holders := "holders of " + capability.Name
		if len(capability.Match) > 0 {
			match, _ := json.Marshal(capability.Match) // It has only strings.
			holders += " " + string(match)
		}
		callers = append(callers, holders)
	}
	return strings.Join(callers, " or ")
}

// addGatewayGrants lets a group reach a Gateway, and gives each capability that its policies ask for to a group of its own.
func (c *Cluster) addGatewayGrants(p *Policy, s *subject) {
	if s.service == nil {
		return
	}
	reach := Grant{Src: []string{gatewayUsers}, Dst: []string{string(proxyconfig.ServiceNamed(intent.Hostname(s.service)))}}
	for _, listener := range s.service.Spec.Listeners {
		reach.IP = append(reach.IP, fmt.Sprint("tcp:", listener.Port))
	}
	p.grant(reach)

	for _, policy := range c.policiesOn(s.object.(*gatewayv1.Gateway)) {
		for i, callers := range policy.Spec.Allow {
			if callers.Capability == nil {
				continue
			}
			group, value := "group:"+names.Hostname(policy.Namespace+"-"+policy.Name), map[string]string{}
			if slices.ContainsFunc(policy.Spec.Allow[:i], func(earlier haingressv1alpha1.Callers) bool { return earlier.Capability != nil }) {
				group += fmt.Sprint("-", i)
			}
			maps.Copy(value, callers.Capability.Match)
			p.grant(Grant{Src: []string{group}, Dst: reach.Dst, IP: reach.IP, App: Capabilities{Own: map[string][]map[string]string{callers.Capability.Name: {value}}}})
		}
	}
}

// policiesOn returns the AccessPolicies whose status names a Gateway.
func (c *Cluster) policiesOn(obj *gatewayv1.Gateway) []*haingressv1alpha1.AccessPolicy {
	return slices.DeleteFunc(c.accessPolicies.sorted(), func(policy *haingressv1alpha1.AccessPolicy) bool {
		return !slices.ContainsFunc(policy.Status.Ancestors, func(a haingressv1alpha1.Ancestor) bool {
			return a.AncestorRef == haingressv1alpha1.AncestorRef{Group: gatewayv1.GroupName, Kind: gatewayKind.Kind, Namespace: obj.Namespace, Name: obj.Name}
		})
	})
}
