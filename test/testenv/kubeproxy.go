// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package testenv

import (
	"context"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"tailscale.com/kube/kubetypes"
)

// OperatorIP is what the manager takes for its Pod's address. Nothing listens there, or dials it.
const OperatorIP = "192.0.2.1"

// KubeProxy is the manager's HTTP proxy to the Services in ProxyNamespace. It plays kube-proxy, which picks one of a
// ClusterIP's ready endpoints, and then that endpoint's /healthz. It opens no connection.
type KubeProxy struct {
	cluster client.Reader

	mu       sync.Mutex
	held     map[string][]discoveryv1.EndpointSlice
	requests map[string]int
}

func newKubeProxy(cluster client.Reader) *KubeProxy {
	return &KubeProxy{cluster: cluster, held: map[string][]discoveryv1.EndpointSlice{}, requests: map[string]int{}}
}

// Hold has a Service, which need not exist yet, keep today's endpoints until resume is called.
func (p *KubeProxy) Hold(ctx context.Context, service string) (resume func(), err error) {
	current, err := p.list(ctx, service)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held[service] = current
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.held, service)
	}, nil
}

// Requests counts the requests for a Service so far, answered or not.
func (p *KubeProxy) Requests(service string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests[service]
}

// ServeHTTP answers as an endpoint would, or drops the connection if the request leads to none.
func (p *KubeProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	endpoints := p.route(r.Context(), r.Host)
	if len(endpoints) == 0 {
		panic(http.ErrAbortHandler)
	}
	if r.URL.Path != "/healthz" {
		http.NotFound(w, r)
		return
	}
	ref := endpoints[rand.IntN(len(endpoints))].TargetRef
	if ref == nil {
		return // Only a proxy names itself.
	}
	var pod corev1.Pod
	if p.cluster.Get(r.Context(), client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &pod) != nil || pod.UID != ref.UID {
		panic(http.ErrAbortHandler)
	}
	for _, podIP := range pod.Status.PodIPs {
		header := kubetypes.PodIPv6Header
		if ip, _ := netip.ParseAddr(podIP.IP); ip.Is4() {
			header = kubetypes.PodIPv4Header
		}
		w.Header().Set(header, podIP.IP)
	}
}

// route returns the ready endpoints behind a ClusterIP and port.
func (p *KubeProxy) route(ctx context.Context, host string) []discoveryv1.Endpoint {
	address, err := netip.ParseAddrPort(host)
	var services corev1.ServiceList
	if err != nil || p.cluster.List(ctx, &services, client.InNamespace(ProxyNamespace)) != nil {
		return nil
	}
	for _, svc := range services.Items {
		port := slices.IndexFunc(svc.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == int32(address.Port()) })
		if port < 0 || !slices.Contains(svc.Spec.ClusterIPs, address.Addr().String()) {
			continue
		}
		named := func(listed discoveryv1.EndpointPort) bool {
			return ptr.Deref(listed.Name, "") == svc.Spec.Ports[port].Name
		}
		var ready []discoveryv1.Endpoint
		for _, slice := range p.known(ctx, svc.Name) {
			if (slice.AddressType == discoveryv1.AddressTypeIPv4) == address.Addr().Is4() && slices.ContainsFunc(slice.Ports, named) {
				ready = append(ready, slice.Endpoints...)
			}
		}
		return slices.DeleteFunc(ready, func(e discoveryv1.Endpoint) bool { return !ptr.Deref(e.Conditions.Ready, true) })
	}
	return nil
}

// known counts a request, and returns the slices by which to route it.
func (p *KubeProxy) known(ctx context.Context, service string) []discoveryv1.EndpointSlice {
	p.mu.Lock()
	p.requests[service]++
	known, held := p.held[service]
	p.mu.Unlock()
	if !held {
		known, _ = p.list(ctx, service) // A failure refuses the request.
	}
	return known
}

func (p *KubeProxy) list(ctx context.Context, service string) ([]discoveryv1.EndpointSlice, error) {
	var list discoveryv1.EndpointSliceList
	err := p.cluster.List(ctx, &list, client.InNamespace(ProxyNamespace), client.MatchingLabels{discoveryv1.LabelServiceName: service})
	return list.Items, err
}
