// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

const (
	// OptionCertificate is the key in a listener's tls.options that asks for the certificate of the Gateway's MagicDNS
	// name. TailnetCertificate is its one value.
	OptionCertificate  = "tailscale.com/certificate"
	TailnetCertificate = "tailnet"

	// maxListeners counts those of the ListenerSets too. maxPorts is what a TailscaleService takes.
	maxListeners, maxPorts = 1000, 256
)

// parent is what a route can name in a parentRef: a Gateway or a ListenerSet.
type parent struct {
	key     Key
	object  client.Object
	gateway *gateway
	// refusal is set for a ListenerSet that its Gateway does not allow, which then has no listeners.
	refusal   problem
	listeners []*listener
}

type listener struct {
	gatewayv1.Listener
	parent *parent
	// id is its name in the table.
	id       string
	hostname string
	// protocol is empty if it is not supported.
	protocol routetable.Protocol
	// kinds are the kinds of route that it takes.
	kinds        []Kind
	certificates []*routetable.Line
	// tailnet is set if it serves the tailnet's certificate.
	tailnet  bool
	policies []routetable.PolicyRef

	// reserved is set if it is not accepted, and keeps its hostname from the other listeners all the same.
	reserved bool
	// conflict and rejection keep it from being Accepted, and unresolved from having ResolvedRefs.
	conflict, rejection, unresolved problem
	// attached counts its routes, as of the last assembly of the tables.
	attached int32
}

// refusal returns why the listener is not accepted.
func (l *listener) refusal() problem { return cmp.Or(l.conflict, l.rejection) }

func (l *listener) endsTLS() bool {
	return l.protocol == routetable.HTTPS || l.protocol == routetable.TLS
}

// port has the accepted listeners with one number.
type port struct {
	listeners, reserved []*listener
	clientCAs           string
	clientsOptional     bool
}

func (p *port) wantsTailnetCertificate() bool {
	return slices.ContainsFunc(p.listeners, func(l *listener) bool { return l.tailnet })
}

// addListeners fills in the parents and the ports of a Gateway.
func (t *Translator) addListeners(g *gateway) {
	own := &parent{key: g.key, object: g.object, gateway: g}
	g.parents = []*parent{own}
	inherited := t.addParent(own, g.object.Spec.Listeners, nil)

	allowed := ptr.Deref(ptr.Deref(g.object.Spec.AllowedListeners, gatewayv1.AllowedListeners{}).Namespaces, gatewayv1.ListenerNamespaces{})
	for set := range each[*gatewayv1.ListenerSet](g.reader, Key{Kind: KindListenerSet}) {
		if OfListenerSet(set) != g.key {
			continue
		}
		p := &parent{key: KeyOf(KindListenerSet, set), object: set, gateway: g}
		g.parents = append(g.parents, p)
		if !g.selects(ptr.Deref(allowed.From, gatewayv1.NamespacesFromNone), allowed.Selector, g.key.Namespace, set.Namespace) {
			p.refusal = problemOf(gatewayv1.ListenerSetReasonNotAllowed, "spec.allowedListeners of %s does not admit namespace %q", g.key.Describe(), set.Namespace)
		} else if err := g.limits(set.Namespace).CheckIngressGroup(g.group); err != nil {
			p.refusal = problemOf(gatewayv1.ListenerSetReasonNotAllowed, "%v", err)
		} else {
			listeners := make([]gatewayv1.Listener, len(set.Spec.Listeners))
			for i, entry := range set.Spec.Listeners {
				listeners[i] = gatewayv1.Listener(entry)
			}
			t.addParent(p, listeners, inherited)
		}
	}

	// Another listener would serve the hostname of a protected one that is not accepted, without its policy.
	for _, l := range own.listeners {
		p := g.ports[l.Port]
		if l.refusal().exists() && len(l.policies) > len(inherited) && (p == nil ||
			!slices.ContainsFunc(slices.Concat(p.listeners, p.reserved), func(other *listener) bool { return other.hostname == l.hostname })) {
			if l.reserved = true; p != nil {
				p.reserved = append(p.reserved, l)
			}
		}
	}
}

// OfListenerSet returns the Gateway that a ListenerSet asks to be part of.
func OfListenerSet(set *gatewayv1.ListenerSet) Key {
	ref := set.Spec.ParentRef
	if ptr.Deref(ref.Group, gatewayv1.GroupName) != gatewayv1.GroupName {
		return Key{}
	}
	return Key{ptr.Deref((*Kind)(ref.Kind), KindGateway), namespaceOr(ref.Namespace, KeyOf(KindListenerSet, set)), string(ref.Name)}
}

// addParent translates the listeners of a Gateway or a ListenerSet. It returns the policies that apply to all of them.
func (t *Translator) addParent(p *parent, listeners []gatewayv1.Listener, inherited []routetable.PolicyRef) []routetable.PolicyRef {
	g := p.gateway
	names := make([]string, len(listeners))
	for i, spec := range listeners {
		names[i] = string(spec.Name)
	}
	guard := g.guardOf(p.key, names)
	guard.Whole = slices.Concat(inherited, guard.Whole)
	for _, spec := range listeners {
		l := &listener{
			Listener: spec, parent: p, id: p.key.String() + "/" + string(spec.Name), hostname: string(ptr.Deref(spec.Hostname, "")),
			policies: guard.of(string(spec.Name)),
		}
		l.readProtocol()
		l.checkHostname()
		t.readTLS(l)
		p.listeners = append(p.listeners, l)
	}
	// A listener of an older object wins a conflict. Among those of one object that are left, Gateway API lets none win.
	left := slices.DeleteFunc(slices.Clone(p.listeners), func(l *listener) bool { return l.loses(ptr.Deref(g.ports[l.Port], port{}).listeners) })
	for _, l := range left {
		l.loses(left)
	}
	for _, l := range p.listeners {
		if !l.refusal().exists() {
			g.accept(l)
		}
	}
	return guard.Whole
}

func (g *gateway) accept(l *listener) {
	count := 0
	for _, p := range g.ports {
		count += len(p.listeners)
	}
	p := g.ports[l.Port]
	if count == maxListeners || (p == nil && len(g.ports) == maxPorts) {
		l.rejection = problemOf(gatewayv1.ListenerEntryReasonTooManyListeners, "%s has room for %d listeners on %d ports; use another Gateway",
			g.key.Describe(), maxListeners, maxPorts)
		return
	}
	p = cmp.Or(p, &port{})
	if l.protocol == routetable.HTTPS && !g.readClientValidation(l, p) {
		return
	}
	p.listeners, g.ports[l.Port] = append(p.listeners, l), p
}

func (l *listener) readProtocol() {
	var kinds []Kind
	switch l.Protocol {
	case gatewayv1.HTTPProtocolType, gatewayv1.HTTPSProtocolType:
		l.protocol, kinds = routetable.Protocol(l.Protocol), []Kind{KindHTTPRoute, KindGRPCRoute}
	case gatewayv1.TLSProtocolType:
		l.protocol, kinds = routetable.TLS, []Kind{KindTLSRoute}
		if l.TLS != nil && ptr.Deref(l.TLS.Mode, gatewayv1.TLSModeTerminate) == gatewayv1.TLSModePassthrough {
			l.protocol = routetable.Passthrough
		}
	case gatewayv1.TCPProtocolType:
		l.protocol, kinds = routetable.TCP, []Kind{KindTCPRoute}
	default:
		l.rejection = problemOf(gatewayv1.ListenerReasonUnsupportedProtocol,
			"the protocol %s is not supported; use HTTP, HTTPS, TLS or TCP, or for UDP a Service on a ProxyGroup", l.Protocol)
		return
	}
	if l.AllowedRoutes == nil || len(l.AllowedRoutes.Kinds) == 0 {
		l.kinds = kinds
		return
	}
	for _, asked := range l.AllowedRoutes.Kinds {
		if kind := Kind(asked.Kind); ptr.Deref(asked.Group, gatewayv1.GroupName) != gatewayv1.GroupName || !slices.Contains(kinds, kind) {
			l.unresolved = problemOf(gatewayv1.ListenerReasonInvalidRouteKinds, "a listener of protocol %s takes no %s; choose from %v", l.Protocol, kind, kinds)
		} else if !slices.Contains(l.kinds, kind) {
			l.kinds = append(l.kinds, kind)
		}
	}
}

// checkHostname applies the ProxyGroupPolicies of the listener's namespace. A Gateway needs no right to take every host
// that arrives at its own address.
func (l *listener) checkHostname() {
	g, namespace := l.parent.gateway, l.parent.key.Namespace
	if l.protocol == routetable.TCP || (l.hostname == "" && namespace == g.key.Namespace) {
		return
	}
	if err := g.limits(namespace).CheckDomain(l.hostname); err != nil {
		l.rejection = cmp.Or(l.rejection, problemOf(gatewayv1.ListenerReasonUnsupportedValue, "%v", err))
	}
}

// loses records the first conflict with one of others, and reports whether there is one.
func (l *listener) loses(others []*listener) bool {
	for _, other := range others {
		l.conflict = cmp.Or(l.conflict, l.conflictWith(other))
	}
	return l.conflict.exists()
}

func (l *listener) conflictWith(other *listener) problem {
	switch {
	case l == other || l.Port != other.Port || l.rejection.exists() || other.rejection.exists():
		return problem{}
	case l.protocol != other.protocol && (!l.protocol.StartsWithTLS() || !other.protocol.StartsWithTLS()):
		return problemOf(gatewayv1.ListenerReasonProtocolConflict, "listener %q of %s has port %d with the protocol %s; choose another port",
			other.Name, other.parent.key.Describe(), l.Port, other.Protocol)
	case l.hostname == other.hostname:
		return problemOf(gatewayv1.ListenerReasonHostnameConflict, "listener %q of %s has the same port and hostname; change one of them",
			other.Name, other.parent.key.Describe())
	}
	return problem{}
}

func (t *Translator) readTLS(l *listener) {
	if !l.endsTLS() {
		return
	}
	g, settings := l.parent.gateway, ptr.Deref(l.TLS, gatewayv1.ListenerTLSConfig{})
	var unresolved problem
	for _, ref := range settings.CertificateRefs {
		if line, invalid := g.certificate(l.parent.key, ref, string(gatewayv1.ListenerReasonInvalidCertificateRef)); line != nil {
			l.certificates = append(l.certificates, line)
		} else {
			unresolved = cmp.Or(unresolved, invalid)
		}
	}
	for _, option := range slices.Sorted(maps.Keys(settings.Options)) {
		if option == OptionCertificate && settings.Options[option] == TailnetCertificate {
			l.tailnet = true
		} else {
			g.warnings.Add(settingIgnored, "listener %q: the TLS option %s=%s has no effect; the only one is %s=%s",
				l.Name, option, settings.Options[option], OptionCertificate, TailnetCertificate)
		}
	}
	if !l.tailnet && len(settings.CertificateRefs) == 0 {
		unresolved = problemOf(gatewayv1.ListenerReasonInvalidCertificateRef, "it has no certificate; set tls.certificateRefs, or tls.options to {%s: %s}",
			OptionCertificate, TailnetCertificate)
	}
	l.unresolved = cmp.Or(unresolved, l.unresolved)
	if l.tailnet && g.service != nil {
		// Until it is issued, the TailscaleService says why not.
		if line, err := g.keyPair(Key{KindSecret, t.settings.ProxyNamespace, g.service.Status.FQDN}); err == nil {
			l.certificates = append(l.certificates, line)
		}
	}
}

// clientValidation returns how the Gateway checks the certificates of clients on a port, or nil.
func (g *gateway) clientValidation(number gatewayv1.PortNumber) *gatewayv1.FrontendTLSValidation {
	tls := g.object.Spec.TLS
	if tls == nil || tls.Frontend == nil {
		return nil
	}
	for _, own := range tls.Frontend.PerPort {
		if own.Port == number {
			return own.TLS.Validation
		}
	}
	return tls.Frontend.Default.Validation
}

// readClientValidation reports whether the listener can be served. With no valid CA it cannot, since it would admit anyone.
func (g *gateway) readClientValidation(l *listener, p *port) bool {
	validation := g.clientValidation(l.Port)
	if validation == nil {
		return true
	}
	pem, invalid := g.trust(g.key, validation.CACertificateRefs, string(gatewayv1.ListenerReasonInvalidCACertificateKind))
	if l.unresolved = cmp.Or(invalid, l.unresolved); pem == "" {
		l.rejection = problemOf(gatewayv1.ListenerReasonNoValidCACertificate, "clients cannot be verified: %s", invalid.message)
		return false
	}
	p.clientCAs, p.clientsOptional = pem, validation.Mode == gatewayv1.AllowInsecureFallback
	return true
}
