// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nameserver_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/miekg/dns"
	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
	"github.com/tailnet-operator/tailnet-operator/internal/nameserver"
)

const (
	patience = 30 * time.Second
	app      = "app.corp.ts.net"
)

var networks = []string{"udp", "tcp"}

// rig is a server on loopback, and the volume that it reads.
type rig struct {
	*WithT
	server nameserver.Server
	dir    string
}

// start serves a volume that holds content, or no file if that is empty.
func start(t *testing.T, content string, zones ...string) *rig {
	t.Helper()
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return startOn(t, udp, content, zones...)
}

// startOn is like start, but serves on the caller's UDP socket.
func startOn(t *testing.T, udp net.PacketConn, content string, zones ...string) *rig {
	t.Helper()
	r := &rig{WithT: NewWithT(t), dir: t.TempDir()}
	r.SetDefaultEventuallyTimeout(patience)
	if content != "" {
		r.project(content)
	}
	r.server = nameserver.Server{
		Zones: append(zones, "ts.net"), RecordsFile: filepath.Join(r.dir, dnsrecords.File), Log: slog.New(slog.DiscardHandler),
	}
	r.server.UDP = udp
	var err error
	for _, listener := range []*net.Listener{&r.server.TCP, &r.server.HTTP} {
		*listener, err = net.Listen("tcp", "127.0.0.1:0")
		r.Expect(err).NotTo(HaveOccurred())
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- r.server.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		r.Eventually(ended).Should(Receive(Succeed()))
	})
	return r
}

// project replaces the file as the kubelet does: it renames a new ..data symlink over the old one, and removes the
// old directory.
func (r *rig) project(content string) {
	data, file := filepath.Join(r.dir, "..data"), filepath.Join(r.dir, dnsrecords.File)
	old, _ := os.Readlink(data)
	version, err := os.MkdirTemp(r.dir, "..version")
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(os.WriteFile(filepath.Join(version, dnsrecords.File), []byte(content), 0o600)).To(Succeed())
	r.Expect(os.Symlink(version, data+"_tmp")).To(Succeed())
	r.Expect(os.Rename(data+"_tmp", data)).To(Succeed())
	if old == "" {
		r.Expect(os.Symlink(filepath.Join("..data", dnsrecords.File), file)).To(Succeed())
	} else {
		r.Expect(os.RemoveAll(old)).To(Succeed())
	}
}

func (r *rig) dial(network string) *dns.Conn {
	address := r.server.TCP.Addr()
	if network == "udp" {
		address = r.server.UDP.LocalAddr()
	}
	conn, err := dns.DialTimeout(network, address.String(), patience)
	r.Expect(err).NotTo(HaveOccurred())
	return conn
}

func (r *rig) exchange(network string, query *dns.Msg) *dns.Msg {
	conn := r.dial(network)
	defer func() { r.Expect(conn.Close()).To(Succeed()) }()
	reply, _, err := (&dns.Client{Timeout: patience}).ExchangeWithConn(query, conn)
	r.Expect(err).NotTo(HaveOccurred())
	return reply
}

// send writes packets as they are to a new connection.
func (r *rig) send(network string, packets ...[]byte) *dns.Conn {
	conn := r.dial(network)
	for _, p := range packets {
		r.Expect(conn.Write(p)).Error().NotTo(HaveOccurred())
	}
	return conn
}

// receive returns the first reply, and closes the connection.
func (r *rig) receive(conn *dns.Conn) *dns.Msg {
	defer func() { r.Expect(conn.Close()).To(Succeed()) }()
	r.Expect(conn.SetReadDeadline(time.Now().Add(patience))).To(Succeed())
	reply, err := conn.ReadMsg()
	r.Expect(err).NotTo(HaveOccurred())
	return reply
}

// lookUp returns the IPv4 addresses of app.
func (r *rig) lookUp() []string { return answers(r.exchange("udp", question(app, dns.TypeA))) }

// get returns the status code and the body of an HTTP endpoint.
func (r *rig) get(path string) string {
	response, err := (&http.Client{Timeout: patience}).Get("http://" + r.server.HTTP.Addr().String() + path)
	r.Expect(err).NotTo(HaveOccurred())
	defer func() { r.Expect(response.Body.Close()).To(Succeed()) }()
	body, err := io.ReadAll(response.Body)
	r.Expect(err).NotTo(HaveOccurred())
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func question(name string, qtype uint16) *dns.Msg {
	return new(dns.Msg).SetQuestion(dns.Fqdn(name), qtype)
}

func answers(reply *dns.Msg) []string {
	texts := make([]string, len(reply.Answer))
	for i, record := range reply.Answer {
		texts[i] = dns.Field(record, 1)
	}
	return texts
}

// appAt returns records that resolve app to addresses.
func appAt(addresses ...string) dnsrecords.Records {
	records := dnsrecords.Records{}
	for _, address := range addresses {
		records[app] = append(records[app], netip.MustParseAddr(address))
	}
	return records
}

func manyAddresses(count int) []string {
	addresses := make([]string, count)
	for i := range addresses {
		addresses[i] = fmt.Sprint("10.0.0.", i)
	}
	return addresses
}
