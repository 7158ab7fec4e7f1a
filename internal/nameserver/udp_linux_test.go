// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nameserver_test

import (
	"net"
	"testing"

	"github.com/miekg/dns"
	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/test/netns"
)

// errUnsealed is set if the tests are not in a private network namespace, so that
// listening on every address would reach beyond loopback.
var errUnsealed error

func TestMain(m *testing.M) {
	errUnsealed = netns.Seal()
	m.Run()
}

// Each client's socket is connected, and so takes replies only from the address that it asked.
func TestEachReplyOfABurstComesFromTheAddressThatWasAsked(t *testing.T) {
	if errUnsealed != nil {
		t.Skipf("listening on every address needs a network namespace: %v", errUnsealed)
	}
	for network, hosts := range map[string][]string{
		"udp4": {"127.0.0.1", "127.0.0.2", "127.0.0.3"},
		"udp":  {"127.0.0.2", "127.0.0.3", "::1"},
	} {
		t.Run(network, func(t *testing.T) {
			g := NewWithT(t)
			socket, err := net.ListenPacket(network, ":0")
			g.Expect(err).NotTo(HaveOccurred())
			_, port, err := net.SplitHostPort(socket.LocalAddr().String())
			g.Expect(err).NotTo(HaveOccurred())
			// The queries wait for the server to start, so that they fill several batches.
			clients := make([]*dns.Conn, 100)
			for i := range clients {
				clients[i], err = dns.Dial("udp", net.JoinHostPort(hosts[i%len(hosts)], port))
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(clients[i].Write(packet(t, func(m *dns.Msg) { m.Id = uint16(i) }))).Error().NotTo(HaveOccurred())
			}
			r := startOn(t, socket, appAt("10.0.0.1").Marshal())
			for i, client := range clients {
				r.Expect(r.receive(client)).To(And(HaveField("Id", uint16(i)), HaveField("Answer", HaveLen(1))))
			}
		})
	}
}
