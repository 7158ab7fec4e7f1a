// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package validation

import (
	"slices"
	"strings"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
)

var nameserverPath = specPath.Child("nameserver")

// CheckDNSConfig returns what is wrong with a DNSConfig, whose nameserver may already have an address.
func CheckDNSConfig(spec *dnsv1alpha1.DNSConfigSpec, currentIP, clusterDomain string) intent.Findings {
	var c checker
	for i, written := range spec.Zones {
		switch zone, path := dnsrecords.Canonical(written), specPath.Child("zones").Index(i); {
		case !isDomain(zone):
			c.Errors = append(c.Errors, field.Invalid(path, written, "must be a domain such as ts.net, with no wildcard"))
		case dnsrecords.ZoneOf(zone, []string{clusterDomain}) != "" || dnsrecords.ZoneOf(clusterDomain, []string{zone}) != "":
			c.Errors = append(c.Errors, field.Invalid(path, written, "must not overlap the cluster's own domain, "+clusterDomain))
		}
	}
	if image := intent.NameserverImage(spec); image != "" {
		if _, err := proxyclass.ParseImage(image); err != nil {
			c.Errors = append(c.Errors, field.Invalid(nameserverPath.Child("image"), image, err.Error()))
		}
		if !slices.Equal(intent.Zones(spec), []string{dnsv1alpha1.DefaultZone}) {
			c.Warn(specPath.Child("zones"), "Tailscale's own nameserver answers only for ts.net; remove spec.nameserver.image to serve other zones")
		}
	}
	if service := spec.Nameserver.Service; service != nil && service.ClusterIP != "" {
		switch ip, path := intent.NameserverIP(spec), nameserverPath.Child("service", "clusterIP"); {
		case !ip.IsValid():
			c.Errors = append(c.Errors, field.Invalid(path, service.ClusterIP, "must be an address in the cluster's Service range"))
		case currentIP != "" && currentIP != ip.String():
			c.Warn(path, "has no effect: the nameserver keeps %s, which cluster DNS may rely on; recreate the DNSConfig to change it", currentIP)
		}
	}
	if pod := spec.Nameserver.Pod; pod != nil {
		c.Errors = append(c.Errors, metavalidation.ValidateLabels(pod.NodeSelector, nameserverPath.Child("pod", "nodeSelector"))...)
	}
	return c.Findings
}

// isDomain also limits the length of each label. CoreDNS requires that, and Kubernetes's own check does not.
func isDomain(name string) bool {
	return len(k8svalidation.IsDNS1123Subdomain(name)) == 0 &&
		!slices.ContainsFunc(strings.Split(name, "."), func(label string) bool { return len(label) > k8svalidation.DNS1123LabelMaxLength })
}
