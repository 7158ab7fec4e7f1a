// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
)

func exposedWith(g Gomega, spec string) intent.Service {
	want, findings := intent.ParseService(decode[corev1.Service](g, "~expose: 'true'", spec), options)
	g.Expect(findings.Errors).To(BeEmpty())
	return want
}

func TestUserspaceForwardsEachTCPPort(t *testing.T) {
	g := NewWithT(t)
	for destination, target := range map[string]string{
		"clusterIP: 10.0.0.1": "10.0.0.1:53", "clusterIP: 'fd00::1'": "[fd00::1]:53", "type: ExternalName, externalName: db.example.com": "db.example.com:53",
	} {
		want := exposedWith(g, destination+", ports: [{port: 53, targetPort: 5353}, {port: 53, protocol: UDP}]")
		g.Expect(want.Serve().Marshal()).To(MatchJSON(`{"TCP": {"53": {"TCPForward": "` + target + `"}}}`))
		g.Expect(want.TCPListeners("web").Listeners).To(ConsistOf(haingressv1alpha1.Listener{
			Port: 53, Protocol: haingressv1alpha1.ProtocolTCP, Backend: &haingressv1alpha1.Backend{Service: "web", Port: intstr.FromInt32(53)},
		}))
	}
}

func TestUserspaceNamesWhatItLeavesOut(t *testing.T) {
	g := NewWithT(t)
	beyond := func(ports string) error {
		return exposedWith(g, "clusterIP: 10.0.0.1, ports: ["+ports+"]").BeyondUserspace()
	}
	g.Expect(beyond("{port: 80}")).To(Succeed())
	g.Expect(beyond("")).To(MatchError(HaveSuffix("list its TCP ports")))
	g.Expect(beyond("{port: 53, protocol: UDP}")).To(MatchError(HaveSuffix("Capabilities or Privileged")))
	g.Expect(beyond("{port: 80}, {port: 53, protocol: UDP}, {port: 9, protocol: SCTP}")).
		To(MatchError(And(ContainSubstring("UDP port 53, SCTP port 9"), HaveSuffix("The TCP ports are served"))))
}
