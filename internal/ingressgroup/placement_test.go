// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package ingressgroup

import (
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

var shopKey = types.NamespacedName{Namespace: "prod", Name: "shop"}

func TestAPlacementFollowsTheReplicasReports(t *testing.T) {
	stored := tableWith(plain)
	at := func(replicas int32, ports ...int32) Serving {
		return Serving{FQDN: shopFQDN, Addresses: []string{serviceIP.String()}, Ports: ports, Replicas: replicas}
	}
	forwarding := proxyconfig.Passthrough([]netip.Addr{serviceIP}, clusterIP)
	forwardingOldAddress := proxyconfig.Passthrough([]netip.Addr{serviceIP.Next()}, clusterIP)
	waiting := both.AwaitingCertificate()
	for name, c := range map[string]struct {
		scene
		reason  meta.Reason
		serving Serving
	}{
		"no replica is up":       {scene{member: memberWanting(plain)}, meta.ReasonNoReplicas, Serving{}},
		"written, not loaded":    {scene{stored: stored, member: memberWanting(plain), replicas: []Replica{loaded(nil)}}, meta.ReasonConfigPending, Serving{}},
		"not yet advertised":     {scene{stored: stored, member: memberWanting(plain), replicas: []Replica{toldToAdvertise(plain)}}, meta.ReasonConfigPending, Serving{}},
		"one replica of two":     {scene{stored: stored, member: memberWanting(plain), replicas: []Replica{serving(plain), loaded(nil)}}, meta.ReasonServing, at(1, 80)},
		"both replicas":          {scene{stored: stored, member: memberWanting(plain), replicas: []Replica{serving(plain), serving(plain)}}, meta.ReasonServing, at(2, 80)},
		"no room":                {scene{member: memberWanting(plain), replicas: []Replica{loaded(nil)}, full: true}, meta.ReasonProxyGroupFull, Serving{}},
		"one backend is missing": {scene{stored: stored, member: memberWanting(plain, missingBackend), replicas: []Replica{serving(plain)}}, meta.ReasonBackendUnavailable, at(1, 80)},
		"every backend is missing": {
			scene{stored: stored, member: memberWanting(plain, missingBackend, noUsableBackend), replicas: []Replica{serving(plain)}}, meta.ReasonBackendUnavailable, Serving{},
		},
		"a replica advertises what it has not loaded": {
			scene{stored: stored, member: memberWanting(plain), replicas: []Replica{with(serving(plain), func(r *Replica) { r.applied = nil }), serving(plain)}},
			meta.ReasonConfigPending, Serving{},
		},
		"a replica that may get traffic lacks a new port": {
			scene{stored: tableWith(both), member: memberWanting(both), replicas: []Replica{serving(both), toldToAdvertise(plain)}}, meta.ReasonConfigPending, at(1, 80),
		},
		"the certificate is missing": {
			scene{stored: tableWith(waiting), member: memberWanting(both, awaitingCertificate), replicas: []Replica{serving(waiting)}}, meta.ReasonCertificatePending, at(1, 80),
		},
		"a passthrough": {
			scene{stored: tableWith(forwarding), member: memberWanting(forwarding), replicas: []Replica{serving(forwarding)}}, meta.ReasonServing, at(1),
		},
		"a passthrough with an outdated address": {
			scene{stored: tableWith(forwarding), member: memberWanting(forwarding), replicas: []Replica{serving(forwardingOldAddress)}}, meta.ReasonConfigPending, Serving{},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, placed := NewWithT(t), c.advance().Placements()[shopKey]
			g.Expect(placed.Verdict.Reason).To(Equal(c.reason))
			g.Expect(placed.Serving).To(Equal(c.serving))
		})
	}
}

func TestAMemberIsWithdrawnOnceNoReplicaHasItsEntry(t *testing.T) {
	for name, c := range map[string]struct {
		replica Replica
		want    bool
	}{"advertised": {serving(plain), false}, "loaded": {loaded(tableWith(plain)), false}, "gone": {loaded(nil), true}} {
		view := scene{stored: tableWith(plain), member: memberWanting(plain, beingDeleted), replicas: []Replica{c.replica}}.advance()
		NewWithT(t).Expect(view.Placements()[shopKey]).To(And(HaveField("Withdrawn", c.want), HaveField("Serving", BeZero())), name)
	}
}

func TestAMemberHasNoPlacementBeforeItsRegistration(t *testing.T) {
	m := memberWanting(plain, notResolved, func(m *Member) { m.Registration = nil })
	NewWithT(t).Expect(scene{member: m}.advance().Placements()).To(BeEmpty())
}

func TestAFailedWriteIsReportedOnlyByTheMembersThatWaitForIt(t *testing.T) {
	refused := verdict.Stall(meta.ReasonRejected, "quota")
	for want, m := range map[meta.Reason]*Member{meta.ReasonServing: memberWanting(plain), meta.ReasonRejected: memberWanting(plainEdited)} {
		view := scene{stored: tableWith(plain), member: m, replicas: []Replica{serving(plain)}}.advance()
		NewWithT(t).Expect(view.PlacementsAfterFailure(refused)[shopKey].Verdict.Reason).To(Equal(want))
	}
}
