// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/routing"
)

// maxEndpoints is how many of a Service's endpoints a router uses.
const maxEndpoints = 1000

type backendKey struct {
	service Key
	port    int32
}

func (k backendKey) String() string { return fmt.Sprint(k.service, ":", k.port) }

// backend is the translation of a port of a Service. It is apart from the routes, so that a Pod's arrival changes one entry.
type backend struct {
	*reader
	key  backendKey
	line *routetable.Line
	// policies are the BackendTLSPolicies that name it.
	policies []tlsPolicy
	// users counts the routes that refer to it.
	users int
}

// target resolves a backendRef. One that is invalid keeps its weight, so that its share of the traffic fails.
func (r *route) target(ref gatewayv1.BackendRef, dialect routetable.Dialect) routetable.Target {
	to := Key{ptr.Deref((*Kind)(ref.Kind), KindService), namespaceOr(ref.Namespace, r.key), string(ref.Name)}
	invalid := problemOf(gatewayv1.RouteReasonInvalidKind, "the backend %q must be a Service, of the core API group", ref.Name)
	if to.Kind == KindService && ptr.Deref(ref.Group, "") == "" {
		invalid = r.permission(r.key, to)
	}
	var target routetable.Target
	if r.unresolved = cmp.Or(r.unresolved, invalid); !invalid.exists() {
		target = r.serviceTarget(to, intstr.FromInt32(ptr.Deref(ref.Port, 0)), dialect)
	}
	target.Weight = ptr.Deref(ref.Weight, 1)
	return target
}

// serviceTarget returns a target with no weight. dialect applies unless the port has an appProtocol.
func (r *route) serviceTarget(service Key, ref intstr.IntOrString, dialect routetable.Dialect) routetable.Target {
	svc := get[*corev1.Service](r.reader, service)
	port, err := findPort(svc, ref)
	// The name could be that of another namespace's Service, which would pass both its ReferenceGrants and its policies.
	if err == nil && svc.Spec.Type == corev1.ServiceTypeExternalName &&
		slices.ContainsFunc(r.bindings, func(b *binding) bool { return b.parent.gateway.key.Namespace != service.Namespace }) {
		err = errors.New("is an ExternalName, which only the Gateway's own namespace may have; create it there, with a ReferenceGrant")
	}
	if err != nil {
		r.unresolved = cmp.Or(r.unresolved, problemOf(gatewayv1.RouteReasonBackendNotFound, "backend %s %v", service.Describe(), err))
		return routetable.Target{}
	}
	switch strings.ToLower(ptr.Deref(port.AppProtocol, "")) {
	case "kubernetes.io/h2c", "h2c", "grpc":
		dialect = routetable.H2C
	case "kubernetes.io/wss", "https":
		dialect = routetable.UnverifiedTLS
	}

	t, key := r.translator, backendKey{service, port.Port}
	b := t.backends[key]
	if b == nil {
		b = &backend{key: key, reader: t.newReader()}
		t.backends[key] = b
		t.translateBackend(b)
	}
	if !slices.Contains(r.backends, b) {
		b.users++
		r.backends = append(r.backends, b)
	}
	return routetable.Target{Backend: b.line.Name, Dialect: dialect}
}

// findPort takes nil for a Service that does not exist.
func findPort(svc *corev1.Service, ref intstr.IntOrString) (corev1.ServicePort, error) {
	if svc == nil {
		return corev1.ServicePort{}, routing.ErrNoService
	}
	port, err := routing.FindPort(svc, ref)
	if err == nil && svc.Spec.Type == corev1.ServiceTypeExternalName {
		_, err = routing.ExternalHost(svc)
	}
	return port, err
}

// translateBackend changes b in place, so that its routes need no new translation.
func (t *Translator) translateBackend(b *backend) {
	defer b.release() // what the last translation read
	b.reader, b.policies = t.newReader(), nil
	entry, number := &routetable.Backend{}, strconv.Itoa(int(b.key.port))
	svc := get[*corev1.Service](b.reader, b.key.service)
	if port, err := findPort(svc, intstr.FromInt32(b.key.port)); err == nil {
		if svc.Spec.Type == corev1.ServiceTypeExternalName {
			host, _ := routing.ExternalHost(svc) // findPort has checked it.
			entry.Endpoints = []string{net.JoinHostPort(host.String(), number)}
		} else {
			entry.Endpoints = b.endpoints(svc, port)
		}
		if _, err := netip.ParseAddr(svc.Spec.ClusterIP); err == nil {
			entry.Fallback = net.JoinHostPort(svc.Spec.ClusterIP, number)
		}
		b.applyTLSPolicies(entry, port.Name)
	}
	b.line = routetable.Entry{Name: b.key.String(), Backend: entry}.Encode()
}

// endpoints returns the ready ones, or as kube-proxy does, those that still serve while they stop if none is ready. A Pod
// with two addresses counts once, in the Service's first family.
func (b *backend) endpoints(svc *corev1.Service, port corev1.ServicePort) []string {
	type class struct{ stopping, ipv6 bool }
	found := map[class][]string{}
	for slice := range each[*discoveryv1.EndpointSlice](b.reader, Key{KindEndpointSlice, svc.Namespace, svc.Name}) {
		i := slices.IndexFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool { return ptr.Deref(p.Name, "") == port.Name && p.Port != nil })
		for _, endpoint := range slice.Endpoints {
			addresses, ready := routing.Addresses(endpoint.Addresses), ptr.Deref(endpoint.Conditions.Ready, true)
			if i >= 0 && len(addresses) > 0 && (ready || ptr.Deref(endpoint.Conditions.Serving, false)) {
				of := class{stopping: !ready, ipv6: addresses[0].Is6()}
				found[of] = append(found[of], netip.AddrPortFrom(addresses[0], uint16(*slice.Ports[i].Port)).String())
			}
		}
	}
	ipv6 := len(svc.Spec.IPFamilies) > 0 && svc.Spec.IPFamilies[0] == corev1.IPv6Protocol
	for _, of := range []class{{false, ipv6}, {false, !ipv6}, {true, ipv6}, {true, !ipv6}} {
		if addresses := slices.Compact(slices.Sorted(slices.Values(found[of]))); len(addresses) > 0 {
			return addresses[:min(len(addresses), maxEndpoints)]
		}
	}
	return nil
}
