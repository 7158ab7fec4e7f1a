// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package routing resolves listeners and routes to the Kubernetes Services behind them, in the form that a proxy's
// config needs. It does no I/O, and does not depend on the kind of object that the routes came from.
package routing

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Backend is a port of a Service in the same namespace. The zero Backend serves nothing.
type Backend struct {
	Service string
	Port    intstr.IntOrString
	// Protocol is empty if it is to be derived from the Service's port.
	Protocol haingressv1alpha1.Protocol
}

// Route sends a path to a backend.
type Route struct {
	Path    string
	Exact   bool
	Backend Backend
}

// Backends resolves the backends of one object, and records which of them can be used.
type Backends struct {
	Namespace     string
	ClusterDomain string
	// Services holds, by name, those of the backend Services that exist.
	Services map[string]*corev1.Service
	// BesideRouter refuses the backends that the proxy would dial by name. A name can resolve to one of the router's
	// sockets, where the caller could claim any identity.
	BesideRouter bool

	// Usable counts the backends that were found, and Warnings has an entry for each that was not.
	Usable   int
	Warnings verdict.Warnings
}

// Handlers returns the proxy's handlers for routes. A backend that cannot be used fails only its own route.
func (b *Backends) Handlers(routes []Route) proxyconfig.Handlers {
	resolved := make([]proxyconfig.Route, len(routes))
	for i, route := range routes {
		resolved[i] = proxyconfig.Route{Path: route.Path, Exact: route.Exact, Target: b.Target(route.Backend)}
	}
	return proxyconfig.Mount(resolved)
}

// Target returns the address of a backend, or the zero Target if the backend cannot be used.
func (b *Backends) Target(backend Backend) proxyconfig.Target {
	if backend == (Backend{}) {
		return proxyconfig.Target{}
	}
	target, err := b.resolve(backend)
	if err != nil {
		b.unavailable(backend.Service, err)
		return proxyconfig.Target{}
	}
	b.Usable++
	if backend.Protocol != "" {
		target.TLS = backend.Protocol == haingressv1alpha1.ProtocolHTTPS
	}
	return target
}

func (b *Backends) unavailable(service string, err error) {
	warning := verdict.Warning{
		Reason:  meta.ReasonBackendUnavailable,
		Message: fmt.Sprintf(`backend Service "%s/%s" %v`, b.Namespace, service, err),
	}
	if !slices.Contains(b.Warnings, warning) {
		b.Warnings = append(b.Warnings, warning)
	}
}

// ErrNoService follows the name of a backend Service that does not exist.
var ErrNoService = errors.New("does not exist; create it, or correct the name")

func (b *Backends) resolve(backend Backend) (proxyconfig.Target, error) {
	svc := b.Services[backend.Service]
	if svc == nil {
		return proxyconfig.Target{}, ErrNoService
	}
	port, err := FindPort(svc, backend.Port)
	if err != nil {
		return proxyconfig.Target{}, err
	}

	target := proxyconfig.Target{Host: svc.Spec.ClusterIP, Port: uint16(port.Port), TLS: speaksTLS(port)}
	switch {
	case b.BesideRouter && (svc.Spec.Type == corev1.ServiceTypeExternalName || svc.Spec.ClusterIP == corev1.ClusterIPNone):
		return target, errors.New("has no ClusterIP, which a ProxyGroup with a router needs; use another group, or a route of a Gateway")
	case svc.Spec.Type == corev1.ServiceTypeExternalName:
		host, err := ExternalHost(svc)
		target.Host = host.String()
		return target, err
	case svc.Spec.ClusterIP == corev1.ClusterIPNone:
		// A headless Service's name resolves to its Pods, so kube-proxy does not translate the port.
		if port.TargetPort.Type == intstr.String {
			return target, fmt.Errorf("is headless, so its targetPort %q must be a number", port.TargetPort.StrVal)
		}
		target.Host = ServiceDNSName(svc.Namespace, svc.Name, b.ClusterDomain)
		if port.TargetPort.IntVal != 0 {
			target.Port = uint16(port.TargetPort.IntVal)
		}
	}
	return target, nil
}

// FindPort returns the TCP port of a Service that has a name or a number.
func FindPort(svc *corev1.Service, ref intstr.IntOrString) (corev1.ServicePort, error) {
	for _, port := range svc.Spec.Ports {
		named := ref == intstr.FromString(port.Name) || ref == intstr.FromInt32(port.Port)
		if named && (port.Protocol == corev1.ProtocolTCP || port.Protocol == "") {
			return port, nil
		}
	}
	if svc.Spec.Type == corev1.ServiceTypeExternalName && ref.Type == intstr.Int {
		return corev1.ServicePort{Port: ref.IntVal}, nil // An ExternalName Service need not list its ports.
	}
	return corev1.ServicePort{}, fmt.Errorf("has no TCP port %s; add it, or refer to one that it has", ref.String())
}

func speaksTLS(port corev1.ServicePort) bool {
	switch strings.ToLower(ptr.Deref(port.AppProtocol, "")) {
	case "https", "kubernetes.io/wss":
		return true
	case "http", "kubernetes.io/h2c", "kubernetes.io/ws":
		return false
	}
	return port.Port == 443 || port.Name == "https" || strings.HasPrefix(port.Name, "https-")
}
