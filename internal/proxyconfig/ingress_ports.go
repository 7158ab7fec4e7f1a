// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyconfig

import "maps"

// Listens reports whether the entry has a port in the protocol of listener.
func (e IngressEntry) Listens(port uint16, listener Listener) bool {
	held, ok := e.Site.TCP[port]
	return ok && held.SameProtocol(listener)
}

// Retaining returns e with the declared ports of before that e removes, or changes the protocol of. They keep their
// protocol and lose their backends. The control plane takes all traffic from a host that lacks a declared port, which
// matters only if some port stays.
func (e IngressEntry) Retaining(before IngressEntry, declared func(port uint16) bool) IngressEntry {
	retained, anyStays := map[uint16]Listener{}, false
	for port, listener := range before.Site.TCP {
		if e.Listens(port, listener) {
			anyStays = true
		} else if declared(port) {
			retained[port] = listener
		}
	}
	if !anyStays || len(retained) == 0 {
		return e
	}

	kept := e.without(func(port uint16, _ Listener) bool { _, ok := retained[port]; return ok })
	for port, listener := range retained {
		if listener.TCPForward != "" {
			listener.TCPForward = Target{}.Address()
		}
		kept.Site.Listen(port, listener)
	}
	for hostPort := range before.Site.Web {
		if _, port := hostPort.split(); retained[port].HTTP || retained[port].HTTPS {
			kept.Site.Web[hostPort] = Web{}
		}
	}
	return kept.Ordering(e.Certificate())
}

// Ordering returns an entry that serves what e does, and makes a proxy order the certificate for fqdn, if that is not empty.
func (e IngressEntry) Ordering(fqdn string) IngressEntry {
	if fqdn == "" || e.Certificate() != "" {
		return e
	}
	web := map[HostPort]Web{JoinHostPort(fqdn, certificatePort): {}}
	maps.Copy(web, e.Site.Web)
	e.Site.Web = web
	return e
}
