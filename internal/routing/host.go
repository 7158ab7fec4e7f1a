// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package routing

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Host is a name or an address, never both.
type Host struct {
	Name string
	IP   netip.Addr
}

func (h Host) String() string {
	if h.IP.IsValid() {
		return h.IP.String()
	}
	return h.Name
}

// ExternalHost returns where an ExternalName Service leads. It refuses what would reach the proxy itself, or the
// metadata service of its node.
func ExternalHost(svc *corev1.Service) (Host, error) {
	name := strings.TrimRight(strings.ToLower(strings.TrimSpace(svc.Spec.ExternalName)), ".")
	ip, err := netip.ParseAddr(name)
	if name == "localhost" || strings.HasSuffix(name, ".localhost") || (err == nil && !ip.IsGlobalUnicast()) {
		return Host{}, errors.New("leads to a loopback or link-local address, which a proxy does not forward to")
	}
	if err == nil {
		return Host{IP: ip}, nil
	}
	return Host{Name: name}, nil
}

// ServiceDNSName returns a Service's name in cluster DNS.
func ServiceDNSName(namespace, name, clusterDomain string) string {
	return fmt.Sprintf("%s.%s.svc.%s", name, namespace, clusterDomain)
}

// Addresses parses IP addresses, and skips the texts that are not one.
func Addresses(texts []string) []netip.Addr {
	var addresses []netip.Addr
	for _, text := range texts {
		if address, err := netip.ParseAddr(text); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
