// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyconfig_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"tailscale.com/kube/egressservices"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

const endlessRoom = 1 << 30

func dropAll(string) bool { return false }

// egressRange asks for count TCP ports, from 1 up.
func egressRange(key string, count int) proxyconfig.EgressRequest {
	request := proxyconfig.EgressRequest{Key: key, Target: proxyconfig.EgressTarget{FQDN: key + ".example.ts.net"}}
	for number := range count {
		request.Ports = append(request.Ports, proxyconfig.Port{Protocol: corev1.ProtocolTCP, Number: uint16(number + 1)})
	}
	return request
}

// egressRanges asks for entries of ten ports each.
func egressRanges(count int) []proxyconfig.EgressRequest {
	requests := make([]proxyconfig.EgressRequest, count)
	for i := range requests {
		requests[i] = egressRange(fmt.Sprint("host-", i), 10)
	}
	return requests
}

type listener struct {
	key string
	proxyconfig.Port
}

// listeners returns what each port of a table is for. It fails if two share one.
func listeners(g Gomega, table proxyconfig.EgressTable) map[uint16]listener {
	byPort, count := map[uint16]listener{}, 0
	for key, entry := range table {
		for _, port := range entry.Ports {
			byPort[port.Listen] = listener{key, port.Port}
			count++
		}
	}
	g.Expect(byPort).To(HaveLen(count), "ports collide")
	return byPort
}

// egressEcho returns the status that a proxy writes for files, with the longest addresses that there are.
func egressEcho(g Gomega, files map[string]string) []byte {
	var configs egressservices.Configs
	g.Expect(json.Unmarshal([]byte(files[egressservices.KeyEgressServices]), &configs)).To(Succeed())
	status := egressservices.Status{PodIPv4: "10.0.0.1", PodIPv6: "fd00::1", Services: map[string]*egressservices.ServiceStatus{}}
	for key, config := range configs {
		status.Services[key] = &egressservices.ServiceStatus{Ports: config.Ports, TailnetTarget: config.TailnetTarget, TailnetTargetIPs: []netip.Addr{
			netip.MustParseAddr("100.100.100.100"), netip.MustParseAddr("fd7a:115c:a1e0:ab12:4843:cd96:6262:6262"),
		}}
	}
	echo, err := json.Marshal(status)
	g.Expect(err).NotTo(HaveOccurred())
	return echo
}

func TestEgressAllocationsHoldThroughAnyHistory(t *testing.T) {
	keys := rapid.SampledFrom([]string{"a", "b", "c", "d", "e"})
	ports := rapid.Custom(func(t *rapid.T) proxyconfig.Port {
		return proxyconfig.Port{
			Protocol: rapid.SampledFrom([]corev1.Protocol{"TCP", "UDP"}).Draw(t, "protocol"), Number: rapid.Uint16Range(1, 4).Draw(t, "number"),
		}
	})
	requestLists := rapid.SliceOfDistinct(rapid.Custom(func(t *rapid.T) proxyconfig.EgressRequest {
		return proxyconfig.EgressRequest{
			Key: keys.Draw(t, "key"), Target: proxyconfig.EgressTarget{FQDN: keys.Draw(t, "target")},
			Ports: rapid.SliceOfNDistinct(ports, 1, 5, rapid.ID).Draw(t, "ports"),
		}
	}), func(r proxyconfig.EgressRequest) string { return r.Key })

	rapid.Check(t, func(t *rapid.T) {
		g, room := NewWithT(t), rapid.IntRange(200, 2500).Draw(t, "room")
		table, applied := proxyconfig.EgressTable{}, make([]proxyconfig.EgressTable, 2)
		t.Repeat(map[string]func(*rapid.T){
			"a replica catches up": func(t *rapid.T) { applied[rapid.IntRange(0, 1).Draw(t, "replica")] = table },
			"the operator restarts": func(*rapid.T) {
				g.Expect(proxyconfig.ParseEgressTable(table.Files("http://health", 2))).To(Equal(table))
			},
			"Services change": func(t *rapid.T) {
				requests, kept := requestLists.Draw(t, "requests"), keys.Draw(t, "kept")
				keep := func(key string) bool { return key == kept }
				next, refused := table.Next(requests, keep, applied, room)

				others, before := maps.Clone(next), listeners(g, table)
				for _, request := range requests {
					delete(others, request.Key)
					if refused[request.Key] {
						g.Expect(next[request.Key]).To(Equal(table[request.Key]), "a refused request keeps what it had")
						continue
					}
					var got []proxyconfig.Port
					for _, port := range next[request.Key].Ports {
						got = append(got, port.Port)
					}
					g.Expect(got).To(ConsistOf(request.Ports))
					g.Expect(next[request.Key].Target).To(Equal(request.Target))
				}
				if !slices.ContainsFunc(requests, func(r proxyconfig.EgressRequest) bool { return r.Key == kept }) {
					g.Expect(others[kept]).To(Equal(table[kept]))
					delete(others, kept)
				}
				g.Expect(others).To(BeEmpty())

				for port, user := range listeners(g, next) {
					g.Expect(port).To(And(BeNumerically(">=", proxyconfig.FirstEgressPort), BeNumerically("<=", proxyconfig.LastEgressPort)))
					if before[port] == user {
						continue
					}
					g.Expect(slices.Collect(maps.Values(before))).NotTo(ContainElement(user), "an allocation moved")
					for _, inForce := range append([]proxyconfig.EgressTable{table}, applied...) {
						g.Expect(listeners(g, inForce)).NotTo(HaveKey(port), "a port in use was handed out")
					}
				}
				const envelope = 64
				g.Expect(len(egressEcho(g, next.Files("", 2)))).To(BeNumerically("<=", room+envelope))
				if len(refused) == 0 {
					slices.Reverse(requests)
					again, _ := next.Next(requests, keep, applied, room)
					g.Expect(again).To(Equal(next), "a second pass changes nothing, in any order")
				}
				table = next
			},
		})
	})
}

func TestAnEgressPortIsFreeAgainOnceNoReplicaHasIt(t *testing.T) {
	g := NewWithT(t)
	old, _ := proxyconfig.EgressTable{}.Next([]proxyconfig.EgressRequest{egressRange("old", 1)}, dropAll, nil, endlessRoom)
	requests := []proxyconfig.EgressRequest{egressRange("new", 1)}
	early, _ := proxyconfig.EgressTable{}.Next(requests, dropAll, []proxyconfig.EgressTable{old}, endlessRoom)
	late, _ := proxyconfig.EgressTable{}.Next(requests, dropAll, nil, endlessRoom)
	g.Expect(early["new"].Ports).NotTo(Equal(old["old"].Ports))
	g.Expect(late["new"].Ports).To(Equal(old["old"].Ports))
}

func TestAnEgressTableHoldsEveryPortOfItsRangeAndNoMore(t *testing.T) {
	g := NewWithT(t)
	requests := append(egressRanges(2276), egressRange("too-many", 9), egressRange("the-rest", 8), egressRange("one-more", 1))
	table, refused := proxyconfig.EgressTable{}.Next(requests, dropAll, nil, endlessRoom)
	g.Expect(refused).To(Equal(map[string]bool{"too-many": true, "one-more": true}))
	g.Expect(listeners(g, table)).To(HaveLen(22768))
}

func TestAFullEgressTableAndItsEchoEachFitInOneObject(t *testing.T) {
	g, room := NewWithT(t), proxyconfig.Report{}.Room()
	table, refused := proxyconfig.EgressTable{}.Next(egressRanges(2000), dropAll, nil, room)
	g.Expect(refused).NotTo(BeEmpty())
	g.Expect(len(listeners(g, table))).To(BeNumerically(">", 10000))
	files := table.Files("http://[fd00:10:96::1]:9002/healthz", 2)
	g.Expect(len(files[proxyconfig.EgressFile])).To(BeNumerically("<=", room))
	g.Expect(len(egressEcho(g, files))).To(BeNumerically("<=", room))
}

func TestTheProxyReadsAndEchoesAnEgressTable(t *testing.T) {
	g := NewWithT(t)
	table, _ := proxyconfig.EgressTable{}.Next([]proxyconfig.EgressRequest{
		egressRange("db", 1),
		{Key: "dns", Target: proxyconfig.EgressTarget{IP: "10.0.0.53"}, Ports: []proxyconfig.Port{{Protocol: "UDP", Number: 53}}},
	}, dropAll, nil, endlessRoom)
	files := table.Files("http://health", 2)
	var configs egressservices.Configs
	g.Expect(json.Unmarshal([]byte(files[egressservices.KeyEgressServices]), &configs)).To(Succeed())
	g.Expect(configs).To(Equal(egressservices.Configs{
		"db": {
			HealthCheckEndpoint: "http://health", TailnetTarget: egressservices.TailnetTarget{FQDN: "db.example.ts.net"},
			Ports: egressservices.PortMaps{{Protocol: "TCP", MatchPort: 10000, TargetPort: 1}: {}},
		},
		"dns": {
			TailnetTarget: egressservices.TailnetTarget{IP: "10.0.0.53"},
			Ports:         egressservices.PortMaps{{Protocol: "UDP", MatchPort: 10001, TargetPort: 53}: {}},
		},
	}))
	g.Expect(files).To(HaveKeyWithValue(egressservices.KeyHEPPings, "6"))

	report := proxyconfig.ParseReport(map[string][]byte{egressservices.KeyEgressServices: egressEcho(g, files)})
	applied := report.EgressTable([]corev1.PodIP{{IP: "fd00::1"}, {IP: "10.0.0.1"}})
	g.Expect(applied["db"].Resolved).To(HaveLen(2))
	g.Expect(proxyconfig.RecoverEgressTable([]proxyconfig.EgressTable{nil, applied, {"db": applied["db"]}})).To(Equal(table))
	g.Expect(report.EgressTable([]corev1.PodIP{{IP: "10.0.0.2"}})).To(BeNil(), "an earlier Pod wrote it")
	g.Expect(report.EgressTable(nil)).To(BeNil())
}

func TestALostEgressTableIsNotAnEmptyOne(t *testing.T) {
	g := NewWithT(t)
	g.Expect(proxyconfig.ParseEgressTable(nil)).To(BeNil())
	g.Expect(proxyconfig.ParseEgressTable(map[string]string{proxyconfig.EgressFile: "{"})).To(BeNil())
	g.Expect(proxyconfig.ParseEgressTable(proxyconfig.EgressTable(nil).Files("", 1))).To(Equal(proxyconfig.EgressTable{}))
}
