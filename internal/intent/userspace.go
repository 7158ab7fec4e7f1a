// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// A proxy in userspace cannot forward packets. It exposes a Service by listening on each of its TCP ports.

// TCPPorts returns the ports of an exposed Service that a proxy in userspace can serve.
func (want Service) TCPPorts() []uint16 {
	var ports []uint16
	for _, port := range want.Ports {
		if port.Protocol == corev1.ProtocolTCP {
			ports = append(ports, port.Number)
		}
	}
	return ports
}

// BeyondUserspace returns a verdict if a proxy in userspace cannot serve all of an exposed Service.
func (want Service) BeyondUserspace() error {
	var others []string
	for _, port := range want.Ports {
		if port.Protocol != corev1.ProtocolTCP {
			others = append(others, fmt.Sprintf("%s port %d", port.Protocol, port.Number))
		}
	}
	var v verdict.Verdict
	switch {
	case len(want.Ports) == 0:
		v = proxyclass.NeedsKernel("a Service that lists no ports")
		v.Message += ", or list its TCP ports"
	case len(others) == 0:
		return nil
	default:
		v = proxyclass.NeedsKernel(strings.Join(others, ", "))
		if len(others) < len(want.Ports) {
			v.Message += ". The TCP ports are served"
		}
	}
	return v
}

// Serve returns the config with which a single proxy in userspace exposes the Service.
func (want Service) Serve() *proxyconfig.Serve {
	serve := &proxyconfig.Serve{}
	for _, port := range want.TCPPorts() {
		serve.Listen(port, proxyconfig.Listener{TCPForward: net.JoinHostPort(want.Destination.String(), strconv.Itoa(int(port)))})
	}
	return serve
}

// TCPListeners returns the spec with which a group in userspace exposes the Service called name.
func (want Service) TCPListeners(name string) haingressv1alpha1.TailscaleServiceSpec {
	spec := want.spec()
	for _, port := range want.TCPPorts() {
		spec.Listeners = append(spec.Listeners, haingressv1alpha1.Listener{
			Port:     int32(port),
			Protocol: haingressv1alpha1.ProtocolTCP,
			Backend:  &haingressv1alpha1.Backend{Service: name, Port: intstr.FromInt32(int32(port))},
		})
	}
	return spec
}
