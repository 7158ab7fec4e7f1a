// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

const (
	viaGroup    = "~proxy-group: out, "
	viaGroupToX = viaGroup + "~tailnet-ip: 100.64.0.1"
	aliasOn80   = "type: ExternalName, ports: [{port: 80}]"
)

func TestGroupEgressReadsEachPortOnceAndAnyDomain(t *testing.T) {
	g := NewWithT(t)
	want, findings := intent.ParseService(decode[corev1.Service](g, viaGroup+"~tailnet-fqdn: DB.vpn.example.com.",
		"type: ExternalName, ports: [{port: 53}, {port: 53, protocol: UDP, targetPort: 53}, {port: 53, protocol: TCP}]"), options)
	g.Expect(findings).To(BeZero())
	g.Expect(want).To(And(HaveField("Direction", intent.Egress), HaveField("Group", "out"), HaveField("Destination.Name", "db.vpn.example.com")))
	g.Expect(want.Ports).To(Equal([]proxyconfig.Port{{Protocol: "TCP", Number: 53}, {Protocol: "UDP", Number: 53}}))
}

func TestGroupEgressErrors(t *testing.T) {
	g := NewWithT(t)
	for _, f := range []finding{
		{viaGroupToX, "type: ExternalName", "spec.ports: Required"},
		{viaGroupToX, "type: ExternalName, ports: [{port: 80}, {port: 81, protocol: SCTP}]", "spec.ports[1].protocol"},
		{viaGroupToX, "type: ClusterIP, ports: [{port: 80}]", "must be ExternalName"},
		{viaGroupToX + ", ~tailnet-fqdn: db.example.ts.net", aliasOn80, "cannot be combined"},
		{viaGroup + "~tailnet-ip: 100.64.0.0/24", aliasOn80, "must be one IPv4 or IPv6 address"},
		{viaGroup + "~tailnet-fqdn: db", aliasOn80, "must be a full MagicDNS name"},
	} {
		want, findings := intent.ParseService(decode[corev1.Service](g, f.annotations, f.spec), options)
		f.expectError(g, findings)
		g.Expect(want.Direction).To(Equal(intent.Egress))
	}
}

func TestGroupEgressWarnings(t *testing.T) {
	g := NewWithT(t)
	for _, f := range []finding{
		{viaGroupToX, "type: ExternalName, ports: [{port: 80, targetPort: 8080}]", "traffic goes to port 80"},
		{viaGroupToX + ", ~hostname: db", aliasOn80, "no device of its own"},
		{viaGroupToX + `, ~tags: "tag:db"`, aliasOn80, "no device of its own"},
	} {
		_, findings := intent.ParseService(decode[corev1.Service](g, f.annotations, f.spec), options)
		f.expectWarning(g, findings)
	}
}
