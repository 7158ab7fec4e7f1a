// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyconfig

import (
	"net/netip"
	"slices"

	"tailscale.com/net/tsaddr"
)

// Routing is what a Connector's devices offer to route.
type Routing struct {
	Routes       []netip.Prefix
	ExitNode     bool
	AppConnector bool
}

type appConnector struct {
	Advertise bool
}

func (a *appConnector) on() bool { return a != nil && a.Advertise }

// Route sets what the proxy offers to route. A field that is left out keeps its last value, so it also writes explicit
// empty values for what the proxy must stop offering.
func (d *Daemon) Route(routing Routing, report Report) {
	routes := append([]netip.Prefix{}, routing.Routes...)
	if routing.ExitNode {
		routes = append(routes, tsaddr.ExitRoutes()...)
	}
	slices.SortFunc(routes, netip.Prefix.Compare)
	d.AdvertiseRoutes = slices.Compact(routes)

	// The oldest proxies exit at this field, so it is written only for one that has been an app connector.
	if routing.AppConnector || d.AppConnector != nil || report.prefs.AppConnector.on() {
		d.AppConnector = &appConnector{Advertise: routing.AppConnector}
	}
}

// routes reports whether the proxy offers what config says. An app connector adds the routes that it learns.
func (r Report) routes(config Daemon) bool {
	if config.AdvertiseRoutes == nil {
		return true
	}
	offered := slices.SortedFunc(slices.Values(r.prefs.AdvertiseRoutes), netip.Prefix.Compare)
	if config.AppConnector.on() {
		offered = slices.DeleteFunc(offered, func(route netip.Prefix) bool { return !slices.Contains(config.AdvertiseRoutes, route) })
	}
	return r.prefs.AppConnector.on() == config.AppConnector.on() && slices.Equal(slices.Compact(offered), config.AdvertiseRoutes)
}

// Unechoed returns the settings of which a proxy's report shows no change, or nil if there are none: its static
// endpoints, and an app connector's routes, where one that is removed looks like one that was learnt.
func (d Daemon) Unechoed() []byte {
	unechoed := Daemon{StaticEndpoints: d.StaticEndpoints}
	if d.AppConnector.on() && len(d.AdvertiseRoutes) > 0 {
		unechoed.AdvertiseRoutes = d.AdvertiseRoutes
	}
	if len(unechoed.StaticEndpoints)+len(unechoed.AdvertiseRoutes) == 0 {
		return nil
	}
	return mustMarshal(unechoed)
}
