// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nameserver_test

import (
	"slices"
	"testing"

	"github.com/miekg/dns"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tailnet-operator/tailnet-operator/internal/nameserver"
)

// packet returns a query for app, after any changes.
func packet(tb testing.TB, changes ...func(*dns.Msg)) []byte {
	query := question(app, dns.TypeA)
	for _, change := range changes {
		change(query)
	}
	packed, err := query.Pack()
	NewWithT(tb).Expect(err).NotTo(HaveOccurred())
	return packed
}

// oddPackets returns unusual or malformed packets, each of which should get a reply.
func oddPackets(tb testing.TB) map[string][]byte {
	whole, edns := packet(tb), packet(tb, func(m *dns.Msg) { m.SetEdns0(4096, true) })
	return map[string][]byte{
		"only a header":     whole[:12],
		"a cut name":        whole[:15],
		"a cut class":       whole[:len(whole)-1],
		"a cut OPT record":  edns[:len(edns)-1],
		"a pointer loop":    append(whole[:12:12], 0xc0, 12, 0, 1, 0, 1),
		"trailing bytes":    append(slices.Clone(whole), 1, 2, 3),
		"an update":         packet(tb, func(m *dns.Msg) { m.Opcode = dns.OpcodeUpdate }),
		"two questions":     packet(tb, func(m *dns.Msg) { m.Question = slices.Repeat(m.Question, 2) }),
		"flags but no body": packet(tb, func(m *dns.Msg) { m.Question, m.Zero, m.Authoritative = nil, true, true }),
		"three OPT records": packet(tb, func(m *dns.Msg) { m.SetEdns0(512, false).SetEdns0(512, false).SetEdns0(512, false) }),
	}
}

// The DNS library serves TCP, so its replies are the reference for our UDP loop.
func TestOddPacketsGetTheSameReplyOverUDPAndTCP(t *testing.T) {
	r := start(t, appAt("10.0.0.1").Marshal())
	for name, odd := range oddPackets(t) {
		r.Expect(r.receive(r.send("udp", odd))).To(Equal(r.receive(r.send("tcp", odd))), name)
	}
}

func TestRepliesAndScrapsGetNoReply(t *testing.T) {
	r := start(t, appAt("10.0.0.1").Marshal())
	conn := r.send("udp", packet(t)[:11], packet(t, func(m *dns.Msg) { m.Id, m.Response = 1, true }), packet(t, func(m *dns.Msg) { m.Id = 2 }))
	r.Expect(r.receive(conn)).To(And(HaveField("Id", uint16(2)), HaveField("Answer", HaveLen(1))))
}

func FuzzPacket(f *testing.F) {
	handler := nameserver.NewHandler([]string{"ts.net"}, nameserver.NewMetrics(prometheus.NewRegistry()))
	handler.Set(appAt(manyAddresses(100)...))
	f.Add(packet(f))
	for _, odd := range oddPackets(f) {
		f.Add(odd)
	}
	buffer := make([]byte, dns.DefaultMsgSize)
	f.Fuzz(func(t *testing.T, query []byte) {
		g, reply := NewWithT(t), handler.AnswerPacket(query, buffer)
		const responseBit = 0x80
		if len(query) < 12 || query[2]&responseBit != 0 {
			g.Expect(reply).To(BeNil())
			return
		}
		g.Expect(new(dns.Msg).Unpack(reply)).To(Succeed())
		g.Expect(reply[:2]).To(Equal(query[:2]))
		g.Expect(len(reply)).To(BeNumerically("<=", 1232))
	})
}

func BenchmarkPacket(b *testing.B) {
	handler := nameserver.NewHandler([]string{"ts.net"}, nameserver.NewMetrics(prometheus.NewRegistry()))
	handler.Set(appAt("10.0.0.1"))
	query, buffer := packet(b), make([]byte, dns.DefaultMsgSize)
	b.ReportAllocs()
	for b.Loop() {
		handler.AnswerPacket(query, buffer)
	}
}
