// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package validation_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
)

func TestCheckDNSConfigRefusesZonesThatWouldBreakClusterDNS(t *testing.T) {
	for _, zone := range []string{
		"", ".", "*.ts.net", "ts.net {", "a..b", "cluster.local", "svc.Cluster.local.", "local", strings.Repeat("a", 64) + ".example",
	} {
		findings := validation.CheckDNSConfig(&dnsv1alpha1.DNSConfigSpec{Zones: []string{"TS.net.", zone}}, "", "cluster.local")
		NewWithT(t).Expect(findings.Errors).To(ConsistOf(HaveField("Field", "spec.zones[1]")), zone)
	}
}

func TestCheckDNSConfigOfTheNameserver(t *testing.T) {
	g := NewWithT(t)
	check := func(server dnsv1alpha1.Nameserver, currentIP string, zones ...string) intent.Findings {
		return validation.CheckDNSConfig(&dnsv1alpha1.DNSConfigSpec{Nameserver: server, Zones: zones}, currentIP, "cluster.local")
	}
	stock := dnsv1alpha1.Nameserver{Image: &dnsv1alpha1.NameserverImage{}}
	g.Expect(intent.NameserverImage(&dnsv1alpha1.DNSConfigSpec{Nameserver: stock})).To(Equal("tailscale/k8s-nameserver:stable"))
	g.Expect(check(stock, "")).To(BeZero())
	g.Expect(check(stock, "", "vpn.example").Warnings.Messages()).To(ConsistOf(ContainSubstring("only for ts.net")))

	pinned := dnsv1alpha1.Nameserver{Service: &dnsv1alpha1.NameserverService{ClusterIP: " FD00::53"}}
	g.Expect(check(pinned, "")).To(BeZero())
	g.Expect(check(pinned, "fd00::53")).To(BeZero())
	g.Expect(check(pinned, "fd00::54").Warnings.Messages()).To(ConsistOf(ContainSubstring("keeps fd00::54")))

	g.Expect(check(dnsv1alpha1.Nameserver{
		Image:   &dnsv1alpha1.NameserverImage{Tag: "no spaces"},
		Service: &dnsv1alpha1.NameserverService{ClusterIP: "None"},
		Pod:     &dnsv1alpha1.NameserverPod{NodeSelector: map[string]string{"disk": "very fast"}},
	}, "").Errors).To(ConsistOf(
		HaveField("Field", "spec.nameserver.image"), HaveField("Field", "spec.nameserver.service.clusterIP"), HaveField("Field", "spec.nameserver.pod.nodeSelector"),
	))
}
