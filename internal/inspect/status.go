// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package inspect

import (
	"cmp"
	"slices"
	"strings"
)

// StateReady is the State of an Entry that works.
const StateReady = "Ready"

// Share says how many replicas serve an Entry whose replicas could not be counted.
type Share string

// The values of Share.
const (
	ShareAll Share = "all"
	// ShareSome is at least one, and may be all.
	ShareSome Share = "some"
)

// Entry is one thing on the tailnet.
type Entry struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// URL is only a name unless the protocol is known, and starts with an arrow for egress.
	URL string `json:"url,omitempty"`
	// Endpoints are the UDP addresses of a PeerRelay, which has no URL.
	Endpoints []string `json:"endpoints,omitempty"`
	// Proxy is "single", or the ProxyGroup or the Gateway that carries it.
	Proxy    string `json:"proxy"`
	Serving  int32  `json:"serving"`
	Replicas int32  `json:"replicas"`
	// Uncounted is set if the user may not list what Serving and Replicas are read from. Each is then zero if it is not known.
	Uncounted bool `json:"uncounted,omitempty"`
	// Share stands in for them, if the entry is Uncounted and known to be served.
	Share Share `json:"share,omitempty"`
	// State is StateReady, or else a reason from docs/status.md.
	State   string `json:"state"`
	Message string `json:"message,omitempty"`
}

// Status returns everything on the tailnet.
func (c *Cluster) Status() []Entry {
	entries := []Entry{}
	for _, s := range c.subjects() {
		entry := Entry{
			Kind: s.kind, Namespace: s.object.GetNamespace(), Name: s.object.GetName(), URL: s.url, Endpoints: s.endpoints,
			Proxy: "single", Serving: s.serving, Replicas: s.wanted, Uncounted: s.uncounted, State: StateReady, Message: s.note,
		}
		if s.uncounted && s.verdict.IsReady() {
			entry.Share = cmp.Or(s.share, ShareSome)
		}
		if len(s.parents) > 0 {
			entry.Proxy = strings.ToLower(s.parents[0].gateway.String())
		} else if s.group != "" {
			entry.Proxy = "proxygroup/" + s.group
		} else if entry.Namespace == "" {
			entry.Proxy = strings.ToLower(s.kind) + "/" + entry.Name
		}
		if fault := c.fault(s); fault != nil {
			entry.State, entry.Message = string(fault.Reason), fault.message()
		}
		entries = append(entries, entry)
	}
	return entries
}

// fault returns why a subject does not work, or nil. A subject that is Ready keeps working while the operator is
// stopped or one replica of its group is down, so those do not count.
func (c *Cluster) fault(s *subject) *Link {
	if !s.verdict.IsReady() || s.invalid != nil {
		return c.trace(s).first()
	}
	needs := Link{Links: slices.Concat(c.certificateLinks(s), c.backendLinks(s))}
	if s.group == "" {
		needs.Links = slices.Concat(c.classLinks(s), c.storageLinks(s), needs.Links)
	}
	return needs.find(Broken, false)
}

// Trouble returns why what the operator reports may be out of date, or "".
func (c *Cluster) Trouble() string {
	if l := c.operatorLink(); l.Health == Broken {
		return l.message()
	}
	return ""
}
