// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package echo_test

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/test/sandbox/echo"
)

var server = echo.Server{Pod: "web-0"}

func TestHTTPDescribesTheRequest(t *testing.T) {
	g := NewWithT(t)
	web := httptest.NewTLSServer(server)
	defer web.Close()

	body, err := echo.Get(t.Context(), web.Client(), web.URL+"/a%2Fb/../c?d=e")
	g.Expect(err).NotTo(HaveOccurred())
	var reply echo.Reply
	g.Expect(json.Unmarshal(body, &reply)).To(Succeed())
	g.Expect(reply).To(And(
		HaveField("Pod", "web-0"), HaveField("Path", "/a%2Fb/../c"), HaveField("Query", "d=e"),
		HaveField("TLS", true), HaveField("Headers", HaveKey("User-Agent")),
	))
}

func TestGetRefusesAnErrorPage(t *testing.T) {
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	_, err := echo.Get(t.Context(), web.Client(), web.URL)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("404")))
}

func TestTCPAndUDPEchoEveryProbe(t *testing.T) {
	g := NewWithT(t)
	stream, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	datagrams, err := net.ListenPacket("udp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _, _ = stream.Close(), datagrams.Close() })
	go func() { _ = server.ServeTCP(stream) }()
	go func() { _ = server.ServeUDP(datagrams) }()

	for _, addr := range []net.Addr{stream.Addr(), datagrams.LocalAddr()} {
		conn, err := net.Dial(addr.Network(), addr.String())
		g.Expect(err).NotTo(HaveOccurred())
		for _, payload := range []string{"one", "two words", ""} {
			g.Expect(echo.Probe(conn, payload, 10*time.Second)).To(Equal("web-0"))
		}
		g.Expect(conn.Close()).To(Succeed())
	}
}
