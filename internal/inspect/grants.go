// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package inspect

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
)

// The groups that stand in for whoever the admin wants to let in.
const (
	kubectlUsers     = "group:kubectl-users"
	recordingViewers = "group:recording-viewers"
	relayUsers       = "group:relay-users"
)

// kubernetesGroup has no rights until an admin binds a role to it.
const kubernetesGroup = "tailnet-users"

// Grant gives some devices access to others, or a capability on them.
type Grant struct {
	Src []string     `json:"src"`
	Dst []string     `json:"dst"`
	IP  []string     `json:"ip,omitempty"`
	App Capabilities `json:"app,omitzero"`
}

// Capabilities are those that the operator's proxies act on.
type Capabilities struct {
	Kubernetes []KubernetesRule `json:"tailscale.com/cap/kubernetes,omitempty"`
	// Relay is granted by an empty list.
	Relay []struct{} `json:"tailscale.com/cap/relay,omitzero"`
	// Own has those that an AccessPolicy asks for, by name. A grant with one has none of the others.
	Own map[string][]map[string]string `json:"-"`
}

// MarshalJSON implements json.Marshaler.
func (c Capabilities) MarshalJSON() ([]byte, error) {
	if c.Own != nil {
		return json.Marshal(c.Own)
	}
	type fields Capabilities
	return json.Marshal(fields(c))
}

// KubernetesRule says as whom an API server proxy sends requests on, and where it records sessions.
type KubernetesRule struct {
	Impersonate Impersonation `json:"impersonate,omitzero"`
	// Recorder may have only one tag.
	Recorder        []string `json:"recorder,omitempty"`
	EnforceRecorder *bool    `json:"enforceRecorder,omitempty"`
}

// Impersonation has the Kubernetes groups of a caller.
type Impersonation struct {
	Groups []string `json:"groups"`
}

// Warnings returns what to know before merging the policy.
func (p *Policy) Warnings() []string {
	if len(p.Groups) == 0 {
		return p.tagWarnings
	}
	return append(slices.Clone(p.tagWarnings), fmt.Sprintf("the grants let nobody in until you fill or replace %s. "+
		"Merge them with your own rules: a policy that has any rule denies all else", strings.Join(slices.Sorted(maps.Keys(p.Groups)), ", ")))
}

func (c *Cluster) addGrants(p *Policy, subjects []*subject) {
	recorder := c.addRecorderGrants(p, subjects)
	for _, s := range subjects {
		switch {
		case s.apiServer != nil:
			p.grant(Grant{Src: []string{kubectlUsers}, Dst: []string{string(s.apiServer.serviceName())}, IP: []string{"tcp:443"}})
			if s.impersonates() || recorder != "" {
				c.addKubernetesGrant(p, s, subjects, recorder)
			}
		case s.kind == gatewayKind.Kind:
			c.addGatewayGrants(p, s)
		case s.isRelay():
			relays := c.ownTags(s, subjects, (*subject).isRelay)
			if len(relays) == 0 {
				relays = s.tags // A device that is no relay ignores the capability.
			}
			p.grant(Grant{Src: []string{relayUsers}, Dst: relays, App: Capabilities{Relay: []struct{}{}}})
		}
	}
}

// addRecorderGrants returns the tag to send sessions to, or "" if no Recorder has one of its own.
func (c *Cluster) addRecorderGrants(p *Policy, subjects []*subject) (tag string) {
	for _, s := range subjects {
		recorder, isRecorder := s.object.(*proxyv1alpha1.Recorder)
		if !isRecorder {
			continue
		}
		own := c.ownTags(s, subjects, (*subject).isRecorder)
		if len(own) == 0 {
			p.tagWarnings = append(p.tagWarnings, fmt.Sprintf("no grant names %s: %s", s.owner.Describe(), sharedRecorderTags.message()))
			continue
		}
		if recorder.Spec.EnableUI {
			p.grant(Grant{Src: []string{recordingViewers}, Dst: own[:1], IP: []string{"tcp:443"}})
		}
		if tag == "" && s.wanted > 0 {
			tag = own[0]
		}
	}
	return tag
}

// addKubernetesGrant names the group's devices, since a proxy does not see a capability that is granted on its Tailscale Service.
func (c *Cluster) addKubernetesGrant(p *Policy, s *subject, subjects []*subject, recorder string) {
	proxies := c.ownTags(s, subjects, func(other *subject) bool { return other.apiServer != nil })
	if len(proxies) == 0 {
		proxies = s.tags
		p.tagWarnings = append(p.tagWarnings, fmt.Sprintf("%s has no tag of its own, so its grants apply to every device with %s, in any cluster; "+
			"set spec.tags, for example to tag:k8s-api", s.owner.Describe(), strings.Join(s.tags, " or ")))
	}
	var rule KubernetesRule
	if s.impersonates() {
		rule.Impersonate.Groups = []string{kubernetesGroup}
	}
	if recorder != "" {
		// Enforcing it refuses every request until the recorder has joined the tailnet.
		rule.Recorder, rule.EnforceRecorder = []string{recorder}, new(false)
	}
	p.grant(Grant{Src: []string{kubectlUsers}, Dst: proxies, App: Capabilities{Kubernetes: []KubernetesRule{rule}}})
	if recorder != "" {
		p.grant(Grant{Src: proxies, Dst: []string{recorder}, IP: []string{"tcp:80"}})
	}
}

// grant adds a grant unless the policy has it, and defines the group that is its source.
func (p *Policy) grant(g Grant) {
	if slices.ContainsFunc(p.Grants, func(other Grant) bool { return reflect.DeepEqual(g, other) }) {
		return
	}
	p.Grants = append(p.Grants, g)
	for _, source := range g.Src {
		if strings.HasPrefix(source, "group:") {
			p.Groups = approve(p.Groups, source, nil)
		}
	}
}

// keepOnlyRelayGrants reports whether there were others.
func (p *Policy) keepOnlyRelayGrants() bool {
	all := p.Grants
	p.Groups, p.Grants, p.tagWarnings = nil, nil, nil
	for _, g := range all {
		if g.App.Relay != nil {
			p.grant(g)
		}
	}
	return len(p.Grants) < len(all)
}
