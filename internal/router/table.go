// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"crypto/tls"
	"errors"
	"net/netip"
)

var errUnknownEntry = errors.New("it is of a kind that this router does not know")

// table is the route table in the form in which requests consult it. Router.mu guards its maps. What they point to never
// changes, except for hosts.
type table struct {
	gateways     map[string]*gateway
	certificates map[string]*tls.Certificate
	backends     map[string]*backend
	routes       map[string]*route
	policies     map[string]*policy

	ports map[netip.AddrPort]*port
	hosts map[hostKey]*host
}

func newTable() table {
	return table{
		gateways: map[string]*gateway{}, certificates: map[string]*tls.Certificate{}, backends: map[string]*backend{},
		routes: map[string]*route{}, policies: map[string]*policy{}, ports: map[netip.AddrPort]*port{}, hosts: map[hostKey]*host{},
	}
}

// loadable is an entry that is ready to take the place of any other with its name.
type loadable interface{ addTo(*table) }

// remove takes an entry out of the table, and reports whether it was a route or a Gateway.
func (t *table) remove(name string) (hadMetrics bool) {
	if g := t.gateways[name]; g != nil {
		for _, p := range g.ports {
			delete(t.ports, p.socket)
		}
		hadMetrics = true
	}
	if b := t.backends[name]; b != nil {
		b.closeIdle()
	}
	if r := t.routes[name]; r != nil {
		r.removeFrom(t)
		hadMetrics = true
	}
	delete(t.gateways, name)
	delete(t.certificates, name)
	delete(t.backends, name)
	delete(t.routes, name)
	delete(t.policies, name)
	return hadMetrics
}

type certificate struct {
	name string
	pair *tls.Certificate
}

func (c certificate) addTo(t *table) { t.certificates[c.name] = c.pair }
