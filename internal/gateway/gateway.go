// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// gateway is the translation of a Gateway and its ListenerSets.
type gateway struct {
	*reader
	key    Key
	object *gatewayv1.Gateway
	// ours is false for another controller's Gateway, of which nothing else is filled in.
	ours bool
	// service is its TailscaleService as that is now, and wanted the spec that it should have. Either may be nil.
	service *haingressv1alpha1.TailscaleService
	wanted  *haingressv1alpha1.TailscaleServiceSpec
	// group is the ProxyGroup that its traffic arrives at, or will.
	group string

	// rejection, unresolved and obstacle keep it from being Accepted, having ResolvedRefs, and being Programmed.
	rejection, unresolved, obstacle problem
	warnings                        verdict.Warnings
	// parents are the Gateway itself, and then its ListenerSets, oldest first.
	parents []*parent
	ports   map[gatewayv1.PortNumber]*port

	// line is its entry in the table. It is nil until there is a TailscaleService, from which the sockets are derived.
	line         *routetable.Line
	digest       routetable.Digest
	certificates []*routetable.Line

	// These are from the last assembly of the tables.
	drafts   []*draft
	routes   int
	unplaced map[string]error
}

func (t *Translator) translateGateway(listed *gatewayv1.Gateway) *gateway {
	g := &gateway{reader: t.newReader(), key: KeyOf(KindGateway, listed), ports: map[gatewayv1.PortNumber]*port{}}
	obj := cmp.Or(get[*gatewayv1.Gateway](g.reader, g.key), listed)
	g.object = obj
	ts := get[*haingressv1alpha1.TailscaleService](g.reader, Key{KindTailscaleService, obj.Namespace, workload.TailscaleServiceName(string(KindGateway), obj.Name)})
	if workload.IsMadeFor(ts, string(KindGateway), obj.Name) {
		g.service = ts
	}
	// The absence of its class is no reason to take a Gateway off the tailnet.
	class := get[*gatewayv1.GatewayClass](g.reader, Key{KindGatewayClass, "", string(obj.Spec.GatewayClassName)})
	if g.ours = IsOurs(class) || (class == nil && g.service != nil); !g.ours {
		return g
	}

	spec := g.readSettings(class)
	if g.group = spec.ProxyGroup; g.service != nil {
		g.group = g.service.Spec.ProxyGroup
	}
	t.addListeners(g)
	for _, number := range slices.Sorted(maps.Keys(g.ports)) {
		spec.Listeners = append(spec.Listeners, haingressv1alpha1.Listener{
			Port: number, Protocol: haingressv1alpha1.ProtocolTCP,
			Router: &haingressv1alpha1.RouterListener{TailnetCertificate: g.ports[number].wantsTailnetCertificate()},
		})
	}
	if !g.rejection.exists() && len(spec.Listeners) > 0 {
		g.wanted = &spec
	}
	g.encode()
	return g
}

// readSettings returns the spec of the TailscaleService, without its listeners.
func (g *gateway) readSettings(class *gatewayv1.GatewayClass) haingressv1alpha1.TailscaleServiceSpec {
	spec, findings := intent.ParseGateway(g.object)
	g.warnings = findings.Warnings
	if class == nil {
		g.reject(problemOf(gatewayv1.GatewayReasonPending, "GatewayClass %q does not exist; create it again. The Gateway is served meanwhile", g.object.Spec.GatewayClassName))
	} else {
		group, invalid := groupOf(class)
		spec.ProxyGroup = cmp.Or(spec.ProxyGroup, group)
		g.reject(invalid)
	}
	if err := findings.Err(); err != nil {
		g.reject(problemOf(gatewayv1.GatewayReasonInvalid, "%v", err))
	}
	if spec.ProxyGroup == "" {
		g.reject(problemOf(gatewayv1.GatewayReasonInvalidParameters,
			"it has no ProxyGroup; name one in spec.parametersRef of its GatewayClass, or in the annotation %s", intent.KeyProxyGroup))
	}
	if infrastructure := g.object.Spec.Infrastructure; infrastructure != nil {
		if infrastructure.ParametersRef != nil {
			g.reject(problemOf(gatewayv1.GatewayReasonInvalidParameters,
				"spec.infrastructure.parametersRef is not supported; remove it, and choose a ProxyGroup with the annotation %s", intent.KeyProxyGroup))
		}
		if len(infrastructure.Labels)+len(infrastructure.Annotations) > 0 {
			g.warnings.Add(settingIgnored, "spec.infrastructure has no effect: a Gateway has no Pods of its own; use the ProxyClass of its ProxyGroup")
		}
	}
	spec.Address = g.readAddress()
	return spec
}

func (g *gateway) reject(why problem) { g.rejection = cmp.Or(g.rejection, why) }

// readAddress returns the address that the Gateway asks for, if any.
func (g *gateway) readAddress() (wanted string) {
	for _, address := range g.object.Spec.Addresses {
		switch _, err := intent.ParseServiceAddress(address.Value); {
		case ptr.Deref(address.Type, gatewayv1.IPAddressType) != gatewayv1.IPAddressType:
			g.reject(problemOf(gatewayv1.GatewayReasonUnsupportedAddress,
				"an address of type %s is not supported; use IPAddress, and for a name the annotation %s", *address.Type, intent.KeyHostname))
		case address.Value == "":
		case err != nil:
			g.obstacle = problemOf(gatewayv1.GatewayReasonAddressNotUsable, "the address %q %v", address.Value, err)
		case wanted != "":
			g.obstacle = problemOf(gatewayv1.GatewayReasonAddressNotUsable, "a Gateway has one IPv4 address; remove %q", address.Value)
		default:
			wanted = address.Value
		}
	}
	return wanted
}

func (g *gateway) encode() {
	entry := &routetable.Gateway{}
	if tls := g.object.Spec.TLS; tls != nil && tls.Backend != nil && tls.Backend.ClientCertificateRef != nil {
		var line *routetable.Line
		if line, g.unresolved = g.certificate(g.key, *tls.Backend.ClientCertificateRef, string(gatewayv1.GatewayReasonInvalidClientCertificateRef)); line != nil {
			entry.ClientCertificate, g.certificates = line.Name, append(g.certificates, line)
		}
	}
	if g.service == nil {
		return
	}
	entry.Service = string(proxyconfig.ServiceNamed(intent.Hostname(g.service)))
	for _, number := range slices.Sorted(maps.Keys(g.ports)) {
		p := g.ports[number]
		encoded := routetable.Port{
			Number: uint16(number), Socket: routetable.Socket(g.service.UID, uint16(number)), ClientCAs: p.clientCAs, ClientsOptional: p.clientsOptional,
		}
		for _, l := range p.listeners {
			listener := routetable.Listener{ID: l.id, Protocol: l.protocol, Hostname: l.hostname}
			for _, line := range l.certificates {
				listener.Certificates, g.certificates = append(listener.Certificates, line.Name), append(g.certificates, line)
			}
			encoded.Listeners = append(encoded.Listeners, listener)
		}
		for _, l := range p.reserved {
			encoded.Listeners = append(encoded.Listeners, routetable.Listener{ID: l.id, Protocol: p.listeners[0].protocol, Hostname: l.hostname})
		}
		entry.Ports = append(entry.Ports, encoded)
	}
	g.line = routetable.Entry{Name: g.key.String(), Gateway: entry}.Encode()
	g.digest = routetable.DigestOf(g.line.Text)
}

func (g *gateway) hasPlaced(line *routetable.Line) bool { return g.unplaced[line.Name] == nil }

// addresses returns those to show in a status, IPv4 first. A Gateway that asks for an address shows no other.
func (g *gateway) addresses() []string {
	switch ts := g.service; {
	case ts == nil:
		return nil
	case ts.Spec.Address != "" && slices.Contains(ts.Status.Addresses, ts.Spec.Address):
		return []string{ts.Spec.Address}
	default:
		return ts.Status.Addresses
	}
}
