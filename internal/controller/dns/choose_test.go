// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package dns

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

var defaultZones = []string{"ts.net"}

func claim(owner, name string, r rank, addresses ...string) *source {
	s := newSource(workload.OwnerService, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: "web", Name: owner}}, name, r)
	for _, address := range addresses {
		s.addresses = append(s.addresses, netip.MustParseAddr(address))
	}
	return s
}

func TestANameGoesToTheBestRankAndThenTheOldest(t *testing.T) {
	g := NewWithT(t)
	for best := range 4 {
		sources := []*source{
			claim("closed", "a.ts.net", rankClosedIngress, "10.0.0.1"),
			claim("older", "A.ts.net.", rankEgress, "10.0.0.2"),
			claim("newer", "a.ts.net", rankEgress, "10.0.0.3"),
			claim("open", "a.ts.net", rankOpenIngress, "10.0.0.4", "fd00::4"),
		}
		order := []*source{sources[3], sources[1], sources[2], sources[0]}
		for _, s := range order[:best] {
			s.addresses = nil
		}
		winner := order[best]

		g.Expect(choose(sources, defaultZones)).To(Equal(dnsrecords.Records{"a.ts.net": winner.addresses}))
		for i, s := range order {
			switch {
			case i > best:
				g.Expect(s.warnings).To(ConsistOf(And(
					HaveField("Reason", dnsv1alpha1.ReasonRecordTaken), HaveField("Message", ContainSubstring("web/"+winner.owner.Name)))))
			case s.rank == rankClosedIngress:
				g.Expect(s.warnings).To(ConsistOf(HaveField("Reason", dnsv1alpha1.ReasonClusterTrafficOff)))
			default:
				g.Expect(s.warnings).To(BeEmpty())
			}
		}
	}
}

func TestANameOutsideTheZonesGetsNoRecord(t *testing.T) {
	g, s := NewWithT(t), claim("out", "hats.net", rankEgress, "10.0.0.1")
	g.Expect(choose([]*source{s}, defaultZones)).To(BeEmpty())
	g.Expect(s.warnings).To(ConsistOf(HaveField("Reason", dnsv1alpha1.ReasonNoRecord)))
}

func TestRecordsNeverOutgrowAConfigMap(t *testing.T) {
	g, sources := NewWithT(t), make([]*source, 3000)
	for i := range sources {
		sources[i] = claim("out", fmt.Sprint(strings.Repeat("label.", 35), i, ".ts.net"), rankEgress, "10.0.0.1", "fd00::1")
	}
	records := choose(sources, defaultZones)
	g.Expect(len(records.Marshal())).To(BeNumerically("<", 1<<20))
	g.Expect(records[sources[0].name]).NotTo(BeEmpty())
	g.Expect(sources[len(sources)-1].warnings).To(ConsistOf(HaveField("Message", ContainSubstring("1 MiB"))))
}
