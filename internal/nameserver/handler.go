// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package nameserver answers DNS queries from the operator's records.
package nameserver

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/miekg/dns"

	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
)

const (
	// ttl is short, for negative answers too, because records change whenever a proxy Pod is replaced.
	ttl = 5
	// udpSize is the largest UDP reply that avoids IP fragmentation.
	udpSize = 1232
)

// Handler is an authoritative DNS server for a set of zones.
type Handler struct {
	zones   []string
	metrics *Metrics
	// names holds the records, and an entry with no addresses for each of their parent domains. The
	// map is replaced as a whole and never modified.
	names atomic.Pointer[dnsrecords.Records]
}

// NewHandler returns a Handler with no records.
func NewHandler(zones []string, metrics *Metrics) *Handler {
	h := &Handler{metrics: metrics}
	for _, zone := range zones {
		if zone = dnsrecords.Canonical(zone); zone != "" {
			h.zones = append(h.zones, zone)
		}
	}
	h.Set(nil)
	return h
}

// Set replaces all records at once. Records outside the zones are never served.
func (h *Handler) Set(records dnsrecords.Records) {
	names := make(dnsrecords.Records, len(records))
	// One zone may lie within another.
	for _, name := range slices.AppendSeq(slices.Clone(h.zones), maps.Keys(records)) {
		for _, parent, ok := strings.Cut(name, "."); ok; _, parent, ok = strings.Cut(parent, ".") {
			names[parent] = nil
		}
	}
	maps.Copy(names, records)
	h.names.Store(&names)
	h.metrics.records.Set(float64(len(records)))
}

// ServeDNS implements dns.Handler for TCP.
func (h *Handler) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	reply := h.Answer(query, false)
	h.metrics.countReply(reply.Rcode)
	_ = w.WriteMsg(reply) // A failed write means that the client has gone.
}

// Answer returns the reply to any message.
func (h *Handler) Answer(query *dns.Msg, overUDP bool) *dns.Msg {
	reply := new(dns.Msg).SetReply(query)
	size := dns.MinMsgSize
	edns := query.IsEdns0()
	if edns != nil {
		size = min(int(edns.UDPSize()), udpSize)
		reply.SetEdns0(udpSize, edns.Do())
	}

	switch {
	case query.Opcode != dns.OpcodeQuery:
		reply.Rcode = dns.RcodeNotImplemented
	case len(query.Question) != 1:
		reply.Rcode = dns.RcodeFormatError
	case edns != nil && edns.Version() != 0:
		reply.Rcode = dns.RcodeBadVers
	default:
		h.resolve(query.Question[0], reply)
	}
	if !overUDP {
		size = dns.MaxMsgSize
	}
	reply.Truncate(size)
	return reply
}

func (h *Handler) resolve(question dns.Question, reply *dns.Msg) {
	name := strings.ToLower(strings.TrimSuffix(question.Name, "."))
	zone := dnsrecords.ZoneOf(name, h.zones)
	// An escaped dot is part of a label, so such a name can end in the zone's text without being in the zone.
	inZone := zone != "" && (!strings.Contains(name, `\`) || dns.IsSubDomain(zone+".", question.Name))
	if !inZone || question.Qclass != dns.ClassINET || question.Qtype == dns.TypeAXFR || question.Qtype == dns.TypeIXFR {
		reply.Rcode = dns.RcodeRefused
		return
	}

	reply.Authoritative = true
	addresses, known := (*h.names.Load())[name]
	for _, address := range addresses {
		if record := addressRecord(question, address); record != nil {
			reply.Answer = append(reply.Answer, record)
		}
	}
	switch {
	case name == zone && question.Qtype == dns.TypeSOA:
		reply.Answer = []dns.RR{soa(zone)}
	case len(reply.Answer) == 0:
		// The SOA record tells resolvers how long to cache the negative answer.
		reply.Ns = []dns.RR{soa(zone)}
		if !known && name != zone {
			reply.Rcode = dns.RcodeNameError
		}
	}
}

// addressRecord returns address as an answer to question, keeping the question's letter case. It returns nil
// if the question asks for another record type.
func addressRecord(question dns.Question, address netip.Addr) dns.RR {
	header := dns.RR_Header{Name: question.Name, Rrtype: question.Qtype, Class: dns.ClassINET, Ttl: ttl}
	switch {
	case question.Qtype == dns.TypeA && address.Is4():
		return &dns.A{Hdr: header, A: address.AsSlice()}
	case question.Qtype == dns.TypeAAAA && address.Is6():
		return &dns.AAAA{Hdr: header, AAAA: address.AsSlice()}
	}
	return nil
}

// soa returns a zone's SOA record. Its serial and timers are arbitrary, since the zone is never transferred.
func soa(zone string) dns.RR {
	return &dns.SOA{
		Hdr: dns.RR_Header{Name: zone + ".", Rrtype: dns.TypeSOA, Class: dns.ClassINET, Ttl: ttl},
		Ns:  zone + ".", Mbox: ".", Serial: 1, Refresh: 3600, Retry: 600, Expire: 86400, Minttl: ttl,
	}
}
