// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nameserver

import (
	"fmt"
	"net"

	"github.com/miekg/dns"
	"golang.org/x/net/ipv4"
)

// batchSize is the most packets that one system call moves. No query waits for a batch to fill.
const batchSize = 32

// serveUDP answers queries until conn fails or is closed. An answer never blocks, and costs less than the goroutine
// and the two system calls that dns.Server spends on each packet, so one loop takes them in batches.
func serveUDP(conn net.PacketConn, handler *Handler) error {
	if err := reportDestinations(conn); err != nil {
		return fmt.Errorf("ask for the destinations of UDP packets: %w", err)
	}
	// Its batch methods serve IPv6 too.
	socket := ipv4.NewPacketConn(conn)
	queries, replies := newBatch(), newBatch()
	var sources replySources
	for {
		received, err := socket.ReadBatch(queries, 0)
		if err != nil {
			return err
		}
		answered := 0
		for _, query := range queries[:received] {
			reply := &replies[answered]
			buffer := reply.Buffers[0]
			if packet := handler.answerPacket(query.Buffers[0][:query.N], buffer[:cap(buffer)]); packet != nil {
				reply.Buffers[0], reply.Addr, reply.OOB = packet, query.Addr, sources.answering(query.OOB[:query.NN])
				answered++
			}
		}
		for unsent := replies[:answered]; len(unsent) > 0; {
			// An error is about the first reply alone, whose client will ask again if it cares.
			sent, _ := socket.WriteBatch(unsent, 0)
			unsent = unsent[max(sent, 1):]
		}
	}
}

func newBatch() []ipv4.Message {
	batch := make([]ipv4.Message, batchSize)
	for i := range batch {
		batch[i] = ipv4.Message{Buffers: [][]byte{make([]byte, dns.DefaultMsgSize)}, OOB: newControlBuffer()}
	}
	return batch
}
