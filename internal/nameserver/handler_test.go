// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nameserver_test

import (
	"testing"

	"github.com/miekg/dns"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tailnet-operator/tailnet-operator/internal/nameserver"
)

func TestAnswers(t *testing.T) {
	records := appAt("10.0.0.1", "10.0.0.2", "fd00::1")
	records["four.corp.ts.net"] = records[app][:1]
	records["db.vpn.example"] = records[app][:1]
	records["bank.example"] = records[app][:1]
	r := start(t, records.Marshal(), "VPN.example.", "deep.below.ts.net")

	for _, c := range []struct {
		name    string
		qtype   uint16
		rcode   int
		answers []string
		soa     string
	}{
		{name: app, qtype: dns.TypeA, answers: []string{"10.0.0.1", "10.0.0.2"}},
		{name: app, qtype: dns.TypeAAAA, answers: []string{"fd00::1"}},
		{name: "aPp.CoRp.Ts.NeT", qtype: dns.TypeAAAA, answers: []string{"fd00::1"}},
		{name: "db.vpn.example", qtype: dns.TypeA, answers: []string{"10.0.0.1"}},
		{name: "ts.net", qtype: dns.TypeSOA, answers: []string{"ts.net."}},
		{name: "four.corp.ts.net", qtype: dns.TypeAAAA, soa: "ts.net."},
		{name: app, qtype: dns.TypeHTTPS, soa: "ts.net."},
		{name: app, qtype: dns.TypeSOA, soa: "ts.net."},
		{name: "corp.ts.net", qtype: dns.TypeA, soa: "ts.net."},
		{name: "below.ts.net", qtype: dns.TypeA, soa: "ts.net."},
		{name: "TS.net", qtype: dns.TypeA, soa: "ts.net."},
		{name: "gone.corp.ts.net", qtype: dns.TypeA, rcode: dns.RcodeNameError, soa: "ts.net."},
		{name: "www." + app, qtype: dns.TypeTXT, rcode: dns.RcodeNameError, soa: "ts.net."},
		{name: `app\.corp.ts.net`, qtype: dns.TypeA, rcode: dns.RcodeNameError, soa: "ts.net."},
		{name: "gone.vpn.example", qtype: dns.TypeA, rcode: dns.RcodeNameError, soa: "vpn.example."},
		{name: "bank.example", qtype: dns.TypeA, rcode: dns.RcodeRefused},
		{name: "hats.net", qtype: dns.TypeA, rcode: dns.RcodeRefused},
		{name: `a\.ts.net`, qtype: dns.TypeA, rcode: dns.RcodeRefused},
		{name: "net", qtype: dns.TypeA, rcode: dns.RcodeRefused},
		{name: ".", qtype: dns.TypeNS, rcode: dns.RcodeRefused},
		{name: "ts.net", qtype: dns.TypeAXFR, rcode: dns.RcodeRefused},
	} {
		for _, network := range networks {
			t.Run(network+" "+dns.TypeToString[c.qtype]+" "+c.name, func(t *testing.T) {
				g, query := NewWithT(t), question(c.name, c.qtype)
				reply := r.exchange(network, query)
				g.Expect(reply.Rcode).To(Equal(c.rcode))
				g.Expect(reply.Question).To(Equal(query.Question))
				g.Expect(reply.Authoritative).To(Equal(c.rcode != dns.RcodeRefused))
				g.Expect(reply.RecursionAvailable).To(BeFalse())
				g.Expect(answers(reply)).To(ConsistOf(c.answers))
				for _, record := range reply.Answer {
					g.Expect(record.Header()).To(And(HaveField("Name", query.Question[0].Name), HaveField("Ttl", uint32(5))))
				}
				if c.soa == "" {
					g.Expect(reply.Ns).To(BeEmpty())
				} else {
					g.Expect(reply.Ns).To(ConsistOf(And(HaveField("Hdr.Name", c.soa), HaveField("Hdr.Ttl", uint32(5)), HaveField("Minttl", uint32(5)))))
				}
			})
		}
	}
}

func TestRepliesAreTruncatedToWhatTheClientTakes(t *testing.T) {
	for _, c := range []struct {
		network          string
		addresses, limit int
		edns             uint16
		truncated        bool
	}{
		{network: "udp", addresses: 50, limit: 512, truncated: true},
		{network: "udp", addresses: 50, edns: 100, limit: 512, truncated: true},
		{network: "udp", addresses: 50, edns: 1232, limit: 1232},
		{network: "udp", addresses: 200, edns: 4096, limit: 1232, truncated: true},
		{network: "tcp", addresses: 200, edns: 512, limit: dns.MaxMsgSize},
	} {
		r, query := start(t, appAt(manyAddresses(c.addresses)...).Marshal()), question(app, dns.TypeA)
		if c.edns > 0 {
			query.SetEdns0(c.edns, false)
		}
		reply := r.exchange(c.network, query)
		reply.Compress = true
		r.Expect(reply.Len()).To(BeNumerically("<=", c.limit), "%+v", c)
		r.Expect(reply.Truncated).To(Equal(c.truncated), "%+v", c)
		r.Expect(len(reply.Answer) < c.addresses).To(Equal(c.truncated), "%+v", c)
		r.Expect(reply.IsEdns0() != nil).To(Equal(c.edns > 0), "%+v", c)
	}
}

func TestUnsupportedQueriesGetTheirOwnCode(t *testing.T) {
	r := start(t, appAt("10.0.0.1").Marshal())
	for rcode, change := range map[int]func(*dns.Msg){
		dns.RcodeBadVers:        func(m *dns.Msg) { m.SetEdns0(1232, false).IsEdns0().SetVersion(1) },
		dns.RcodeNotImplemented: func(m *dns.Msg) { m.Opcode = dns.OpcodeNotify },
		dns.RcodeFormatError:    func(m *dns.Msg) { m.Question = nil },
		dns.RcodeRefused:        func(m *dns.Msg) { m.Question[0].Qclass = dns.ClassCHAOS },
	} {
		query := question(app, dns.TypeA)
		change(query)
		for _, network := range networks {
			r.Expect(r.exchange(network, query)).To(And(HaveField("Rcode", rcode), HaveField("Answer", BeEmpty())))
		}
	}
}

func TestMalformedPacketsDoNotStopTheServer(t *testing.T) {
	r := start(t, appAt("10.0.0.1").Marshal())
	whole, err := question(app, dns.TypeA).Pack()
	r.Expect(err).NotTo(HaveOccurred())
	pointerLoop := append(whole[:12:12], 0xc0, 12, 0, 1, 0, 1)
	for _, network := range networks {
		for _, packet := range [][]byte{{}, whole[:5], whole[:12], whole[:15], whole[:len(whole)-1], pointerLoop} {
			conn := r.dial(network)
			r.Expect(conn.Write(packet)).Error().NotTo(HaveOccurred())
			r.Expect(conn.Close()).To(Succeed())
			r.Expect(answers(r.exchange(network, question(app, dns.TypeA)))).To(ConsistOf("10.0.0.1"))
		}
	}
}

func FuzzAnswer(f *testing.F) {
	handler := nameserver.NewHandler([]string{"ts.net"}, nameserver.NewMetrics(prometheus.NewRegistry()))
	handler.Set(appAt(append(manyAddresses(100), "fd00::1")...))
	for _, query := range []*dns.Msg{
		question(app, dns.TypeA), question(app, dns.TypeAAAA).SetEdns0(4096, true), question(`a\.ts.net`, dns.TypeSOA), {},
	} {
		packet, err := query.Pack()
		NewWithT(f).Expect(err).NotTo(HaveOccurred())
		f.Add(packet)
	}
	f.Fuzz(func(t *testing.T, packet []byte) {
		var query dns.Msg
		if query.Unpack(packet) != nil {
			return
		}
		g, reply := NewWithT(t), handler.Answer(&query, true)
		limit := 512
		if edns := query.IsEdns0(); edns != nil {
			limit = min(max(int(edns.UDPSize()), limit), 1232)
		}
		packed, err := reply.Pack()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(len(packed)).To(BeNumerically("<=", limit))
		g.Expect(reply.Id).To(Equal(query.Id))
		if reply.Authoritative {
			g.Expect(dns.IsSubDomain("ts.net.", query.Question[0].Name)).To(BeTrue())
		}
	})
}
