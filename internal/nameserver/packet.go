// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nameserver

import (
	"encoding/binary"

	"github.com/miekg/dns"
)

const headerSize = 12

// answerPacket returns the reply to a UDP packet, in buffer if it fits, or nil if the packet should be ignored. It
// rejects the same malformed packets that dns.Server rejects over TCP.
func (h *Handler) answerPacket(packet, buffer []byte) []byte {
	if len(packet) < headerSize {
		return nil
	}
	var query dns.Msg
	var reply *dns.Msg
	switch action := dns.DefaultMsgAcceptFunc(headerOf(packet)); {
	case action == dns.MsgIgnore:
		return nil
	case action != dns.MsgAccept:
		_ = query.Unpack(packet[:headerSize]) // Any header is well-formed by itself.
		reply = rejection(&query, action)
	case query.Unpack(packet) != nil:
		reply = rejection(&query, dns.MsgReject)
	default:
		reply = h.Answer(&query, true)
		h.metrics.countReply(reply.Rcode)
	}
	packed, err := reply.PackBuffer(buffer)
	if err != nil {
		return nil
	}
	return packed
}

func headerOf(packet []byte) dns.Header {
	field := func(i int) uint16 { return binary.BigEndian.Uint16(packet[2*i:]) }
	return dns.Header{Id: field(0), Bits: field(1), Qdcount: field(2), Ancount: field(3), Nscount: field(4), Arcount: field(5)}
}

// rejection returns the error reply to a query that was only partly parsed.
func rejection(query *dns.Msg, action dns.MsgAcceptAction) *dns.Msg {
	reply := &dns.Msg{MsgHdr: query.MsgHdr, Question: query.Question}
	reply.SetRcodeFormatError(query)
	reply.Zero = false
	if action == dns.MsgRejectNotImplemented {
		reply.Opcode, reply.Rcode = query.Opcode, dns.RcodeNotImplemented
	}
	return reply
}
