// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build linux

package main

import (
	"context"
	"fmt"
	"net/netip"
	"strings"

	"github.com/miekg/dns"

	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
)

const (
	recordCount = 10_000
	hostsFile   = "hosts"
)

func recordName(i int) string { return fmt.Sprintf("app-%d.tail1234.ts.net", i) }

// queryList is dnsperf's input, which asks for each name once.
func queryList() []byte {
	var list []byte
	for i := range recordCount {
		list = fmt.Appendf(list, "%s A\n", recordName(i))
	}
	return list
}

// edition is one version of the records. All editions have the same names, and no two share an address.
type edition struct {
	records dnsrecords.Records
	// files holds the records in each server's format.
	files map[string]string
}

func newEdition(number byte) edition {
	records := dnsrecords.Records{}
	var hosts strings.Builder
	address := netip.AddrFrom4([4]byte{10, number, 0, 0})
	for i := range recordCount {
		address = address.Next()
		records[recordName(i)] = []netip.Addr{address}
		fmt.Fprintln(&hosts, address, recordName(i))
	}
	return edition{records: records, files: map[string]string{dnsrecords.File: records.Marshal(), hostsFile: hosts.String()}}
}

// check fails unless the server has this edition's address, and no other, for each of the first count names.
func (e edition) check(ctx context.Context, count int) error {
	var client dns.Client
	conn, err := client.DialContext(ctx, serverAddress.String())
	if err != nil {
		return err
	}
	defer conn.Close()
	for i := range count {
		name := recordName(i)
		reply, _, err := client.ExchangeWithConnContext(ctx, new(dns.Msg).SetQuestion(name+".", dns.TypeA), conn)
		if err != nil {
			return fmt.Errorf("ask for %s: %w", name, err)
		}
		want := e.records[name][0].String()
		if reply.Rcode != dns.RcodeSuccess || len(reply.Answer) != 1 || dns.Field(reply.Answer[0], 1) != want {
			return fmt.Errorf("%s should be at %s, but the reply is %s %v", name, want, dns.RcodeToString[reply.Rcode], reply.Answer)
		}
	}
	return nil
}
