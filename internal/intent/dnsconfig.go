// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"cmp"
	"net/netip"
	"slices"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
)

// Zones returns the zones of a DNSConfig in canonical form.
func Zones(spec *dnsv1alpha1.DNSConfigSpec) []string {
	if len(spec.Zones) == 0 {
		return []string{dnsv1alpha1.DefaultZone}
	}
	zones := make([]string, len(spec.Zones))
	for i, zone := range spec.Zones {
		zones[i] = dnsrecords.Canonical(zone)
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}

// NameserverImage returns the image that a DNSConfig asks for, or "" for the operator's own.
func NameserverImage(spec *dnsv1alpha1.DNSConfigSpec) string {
	image := spec.Nameserver.Image
	if image == nil {
		return ""
	}
	return cmp.Or(image.Repo, "tailscale/k8s-nameserver") + ":" + cmp.Or(image.Tag, "stable")
}

// NameserverIP returns the ClusterIP that a DNSConfig asks for, or the zero address.
func NameserverIP(spec *dnsv1alpha1.DNSConfigSpec) netip.Addr {
	var ip netip.Addr
	if service := spec.Nameserver.Service; service != nil {
		ip, _ = netip.ParseAddr(normalize(service.ClusterIP))
	}
	return ip
}
