// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nameserver

import (
	"bytes"
	"net"

	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

// reportDestinations asks the kernel for each packet's destination address, if conn listens on all addresses. A
// reply must come from that address or the client drops it, but by default the kernel picks the source address by
// route.
func reportDestinations(conn net.PacketConn) error {
	if local, ok := conn.LocalAddr().(*net.UDPAddr); ok && !local.IP.IsUnspecified() {
		return nil
	}
	// The socket may be of either family, or both.
	err4 := ipv4.NewPacketConn(conn).SetControlMessage(ipv4.FlagDst, true)
	if err6 := ipv6.NewPacketConn(conn).SetControlMessage(ipv6.FlagDst, true); err6 == nil {
		return nil
	}
	return err4
}

// newControlBuffer returns a buffer for the control messages that reportDestinations enables.
func newControlBuffer() []byte {
	return append(ipv4.NewControlMessage(ipv4.FlagDst), ipv6.NewControlMessage(ipv6.FlagDst)...)
}

// replySources builds the control messages that set a reply's source address. It caches the last one, because
// nearly all queries arrive at the same address.
type replySources struct{ query, reply []byte }

// answering returns the control message for a reply, given the control message of its query.
func (s *replySources) answering(query []byte) []byte {
	if !bytes.Equal(query, s.query) {
		s.query, s.reply = append(s.query[:0], query...), sendFrom(destination(query))
	}
	return s.reply
}

func destination(control []byte) net.IP {
	if v4 := new(ipv4.ControlMessage); v4.Parse(control) == nil && v4.Dst != nil {
		return v4.Dst
	}
	if v6 := new(ipv6.ControlMessage); v6.Parse(control) == nil {
		return v6.Dst
	}
	return nil
}

func sendFrom(source net.IP) []byte {
	if source.To4() != nil {
		return (&ipv4.ControlMessage{Src: source}).Marshal()
	}
	return (&ipv6.ControlMessage{Src: source}).Marshal()
}
