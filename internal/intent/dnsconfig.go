// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
)

var nameserverPath = specPath.Child("nameserver")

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

// isDomain also bounds each label, which Kubernetes does not and CoreDNS does.
func isDomain(name string) bool {
	return len(validation.IsDNS1123Subdomain(name)) == 0 &&
		!slices.ContainsFunc(strings.Split(name, "."), func(label string) bool { return len(label) > validation.DNS1123LabelMaxLength })
}

// CheckDNSConfig returns what is wrong with a DNSConfig, whose nameserver may already have an address.
func CheckDNSConfig(spec *dnsv1alpha1.DNSConfigSpec, currentIP, clusterDomain string) Findings {
	var r reader
	for i, written := range spec.Zones {
		switch zone, path := dnsrecords.Canonical(written), specPath.Child("zones").Index(i); {
		case !isDomain(zone):
			r.Errors = append(r.Errors, field.Invalid(path, written, "must be a domain such as ts.net, with no wildcard"))
		case dnsrecords.ZoneOf(zone, []string{clusterDomain}) != "" || dnsrecords.ZoneOf(clusterDomain, []string{zone}) != "":
			r.Errors = append(r.Errors, field.Invalid(path, written, "must not overlap the cluster's own domain, "+clusterDomain))
		}
	}
	if image := NameserverImage(spec); image != "" {
		if _, err := proxyclass.ParseImage(image); err != nil {
			r.Errors = append(r.Errors, field.Invalid(nameserverPath.Child("image"), image, err.Error()))
		}
		if !slices.Equal(Zones(spec), []string{dnsv1alpha1.DefaultZone}) {
			r.warn(specPath.Child("zones"), "Tailscale's own nameserver answers only for ts.net; remove spec.nameserver.image to serve other zones")
		}
	}
	if service := spec.Nameserver.Service; service != nil && service.ClusterIP != "" {
		switch ip, path := NameserverIP(spec), nameserverPath.Child("service", "clusterIP"); {
		case !ip.IsValid():
			r.Errors = append(r.Errors, field.Invalid(path, service.ClusterIP, "must be an address in the cluster's Service range"))
		case currentIP != "" && currentIP != ip.String():
			r.warn(path, "has no effect: the nameserver keeps %s, which cluster DNS may rely on; recreate the DNSConfig to change it", currentIP)
		}
	}
	if pod := spec.Nameserver.Pod; pod != nil {
		r.Errors = append(r.Errors, metavalidation.ValidateLabels(pod.NodeSelector, nameserverPath.Child("pod", "nodeSelector"))...)
	}
	return r.Findings
}
