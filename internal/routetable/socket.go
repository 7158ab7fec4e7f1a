// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package routetable

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/netip"

	"k8s.io/apimachinery/pkg/types"
)

// Socket returns where a router listens for a port of a TailscaleService. The PROXY protocol does not say which
// Tailscale Service a connection is for, so each port has a socket of its own. It is derived from the UID, which nobody
// can choose so as to get another's socket, and it has 37 bits, so that none gets one by chance.
//
// Whoever reaches a socket can claim any identity. So it is never 127.0.0.1, to which a proxy in userspace forwards what
// a peer sends to the proxy's own address.
func Socket(service types.UID, port uint16) netip.AddrPort {
	// The ports lie above those of the Pod's other servers, and below those of outgoing connections.
	const firstPort, ports = 10000, 1 << 14
	sum := sha256.Sum256(fmt.Append(nil, service, ":", port))
	address := netip.AddrFrom4([4]byte{127, 64 + sum[0]%128, sum[1], sum[2]})
	return netip.AddrPortFrom(address, firstPort+binary.BigEndian.Uint16(sum[3:])%ports)
}
