// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nameserver

import (
	"fmt"
	"net"

	"github.com/miekg/dns"
	"golang.org/x/net/ipv4"
)

// batchSize is the most packets that one system call reads or writes. No query waits for a batch to fill.
const batchSize = 32

// serveUDP answers queries until conn fails or is closed. dns.Server spends a goroutine and two system calls on
// each packet. Answering never blocks and costs less than that, so a single loop handles packets in batches.
func serveUDP(conn net.PacketConn, handler *Handler) error {
	if err := reportDestinations(conn); err != nil {
		return fmt.Errorf("ask for the destinations of UDP packets: %w", err)
	}
	// The batch methods of package ipv4 work for IPv6 too.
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
			// An error concerns only the first reply, which is skipped. Its client will retry.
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
