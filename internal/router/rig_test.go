// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/pires/go-proxyproto"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"tailscale.com/client/tailscale/apitype"
	"tailscale.com/tailcfg"

	"github.com/tailnet-operator/tailnet-operator/internal/router"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/test/specs"
)

// The callers. The tailnet does not know the stranger.
const ana, robot, stranger = "100.64.0.1", "100.64.0.2", "100.64.0.3"

const (
	service, shopCapability = "svc:corp", "corp.example/cap/shop"
	// The ports of the rig's Gateway. Each has one listener, whose ID is its protocol.
	httpPort, httpsPort, tcpPort = 80, 443, 5432
)

// rig is a router with one Gateway, behind a stand-in for the proxy.
type rig struct {
	Gomega
	*router.Router
	t       *testing.T
	log     *gbytes.Buffer
	metrics *prometheus.Registry
	// sockets has where each port's socket really is.
	sockets map[uint16]string

	mu sync.Mutex
	// granted is ana's value of shopCapability on the Gateway's Service, if any.
	granted string
}

func newRig(t *testing.T, changes ...func(*router.Options)) *rig {
	t.Parallel()
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(30 * time.Second)
	r := &rig{Gomega: g, t: t, log: gbytes.NewBuffer(), metrics: prometheus.NewRegistry(), sockets: map[uint16]string{}}
	options := router.Options{
		Directory: r, AccessLog: r.log, Metrics: r.metrics, Log: slog.New(slog.DiscardHandler), Dial: new(net.Dialer).DialContext,
		Listen: func(at netip.AddrPort) (net.Listener, error) {
			socket, err := net.Listen("tcp", "127.0.0.1:0")
			if err == nil {
				r.sockets[at.Port()] = socket.Addr().String()
			}
			return socket, err
		},
	}
	for _, change := range changes {
		change(&options)
	}
	r.Router = router.New(options)
	t.Cleanup(r.Close)

	gateway := &routetable.Gateway{Service: service}
	for number, protocol := range map[uint16]routetable.Protocol{httpPort: routetable.HTTP, httpsPort: routetable.HTTPS, tcpPort: routetable.TCP} {
		gateway.Ports = append(gateway.Ports, routetable.Port{
			Number: number, Socket: socketOf(number),
			Listeners: []routetable.Listener{{ID: string(protocol), Protocol: protocol, Certificates: []string{"wildcard"}}},
		})
	}
	r.load(routetable.Entry{Name: "Gateway/edge/corp", Gateway: gateway}, certificate("wildcard", "*.corp.example"), onlyAna, onlySREs)
	return r
}

func socketOf(port uint16) netip.AddrPort { return netip.AddrPortFrom(netip.IPv4Unspecified(), port) }

// WhoIsForService indents the capability's value, as the proxy does.
func (r *rig) WhoIsForService(_ context.Context, address string, on tailcfg.ServiceName) (*apitype.WhoIsResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch address {
	case ana:
		who := &apitype.WhoIsResponse{
			Node: &tailcfg.Node{Name: "laptop.tail.example."}, UserProfile: &tailcfg.UserProfile{LoginName: "Ana@corp.example", DisplayName: "Ana Muñoz"},
		}
		if r.granted != "" && on == service {
			who.CapMap = tailcfg.PeerCapMap{shopCapability: {tailcfg.RawMessage(strings.ReplaceAll(r.granted, "{", "{\n\t"))}, "corp.example/cap/other": {"{}"}}
		}
		return who, nil
	case robot:
		return &apitype.WhoIsResponse{
			Node: &tailcfg.Node{Name: "runner.tail.example.", Tags: []string{"tag:ci"}}, UserProfile: &tailcfg.UserProfile{LoginName: "tagged-devices"},
		}, nil
	}
	return nil, errors.New("peer not found")
}

func (r *rig) grant(value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.granted = value
}

func (r *rig) load(entries ...routetable.Entry) { r.Expect(r.Load(entries, nil)).To(BeEmpty()) }

func certificate(name string, dnsNames ...string) routetable.Entry {
	data := specs.TLSSecret("", "", dnsNames...).Data
	return routetable.Entry{Name: name, Certificate: &routetable.Certificate{Chain: string(data[corev1.TLSCertKey]), Key: string(data[corev1.TLSPrivateKeyKey])}}
}

// route returns "HTTPRoute/shop/<name>", for every host on the HTTP and HTTPS listeners.
func route(name string, rules ...routetable.Rule) routetable.Entry {
	site := routetable.Site{Rules: rules}
	for _, listener := range []routetable.Protocol{routetable.HTTP, routetable.HTTPS} {
		site.Attachments = append(site.Attachments, routetable.Attachment{Listener: string(listener), Hostnames: []string{""}})
	}
	return routetable.Entry{Name: "HTTPRoute/shop/" + name, Route: &routetable.Route{Sites: []routetable.Site{site}}}
}

// rule sends a prefix to the backend "web".
func rule(prefix string, policies ...routetable.Entry) routetable.Rule {
	made := routetable.Rule{Matches: []routetable.Match{{Path: prefix}}, Targets: []routetable.Target{{Backend: "web", Weight: 1}}}
	for _, policy := range policies {
		made.Policies = append(made.Policies, routetable.PolicyRef{Name: policy.Name})
	}
	return made
}

var (
	onlyAna  = routetable.Entry{Name: "AccessPolicy/shop/admin", Policy: &routetable.Policy{Users: []string{"ana@corp.example"}}}
	onlySREs = routetable.Entry{Name: "AccessPolicy/shop/sre", Policy: &routetable.Policy{
		Forward: []string{shopCapability}, Capabilities: []routetable.Capability{{Name: shopCapability, Match: map[string]string{"role": "sre"}}},
	}}
)

func backend(endpoints ...string) routetable.Entry {
	return routetable.Entry{Name: "web", Backend: &routetable.Backend{Endpoints: endpoints}}
}

// serve starts an endpoint that speaks HTTP/1.1 and h2c, and returns its address.
func (r *rig) serve(handler http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(handler)
	server.Config.Protocols = &http.Protocols{}
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	r.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.Listener.Addr().String()
}

// received is what the handler echo answers with.
type received struct {
	URI, Host, Body string
	Header          http.Header
}

func echo(w http.ResponseWriter, in *http.Request) {
	body, _ := io.ReadAll(in.Body)
	_ = json.NewEncoder(w).Encode(received{URI: in.RequestURI, Host: in.Host, Body: string(body), Header: in.Header})
}

// dial connects as the proxy does for a caller.
func (r *rig) dial(caller string, port uint16) (net.Conn, error) {
	c, err := net.Dial("tcp", r.sockets[port])
	if err != nil {
		return nil, err
	}
	r.t.Cleanup(func() { _ = c.Close() })
	_, err = proxyproto.HeaderProxyFromAddrs(2, &net.TCPAddr{IP: net.ParseIP(caller), Port: 40000}, c.RemoteAddr()).WriteTo(c)
	return c, errors.Join(err, c.SetDeadline(time.Now().Add(time.Minute)))
}

func (r *rig) mustDial(caller string, port uint16) net.Conn {
	c, err := r.dial(caller, port)
	r.Expect(err).NotTo(HaveOccurred())
	return c
}

// client speaks HTTP/1.1 to http URLs, and HTTP/2 to https ones.
func (r *rig) client(caller string) *http.Client {
	return &http.Client{Timeout: time.Minute, Transport: &http.Transport{
		ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
		DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
			if strings.HasSuffix(address, ":443") {
				return r.dial(caller, httpsPort)
			}
			return r.dial(caller, httpPort)
		},
	}}
}

type answer struct {
	Status int
	Header http.Header
	Body   string
}

func (r *rig) read(response *http.Response, err error) answer {
	r.t.Helper()
	r.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r.Expect(err).NotTo(HaveOccurred())
	return answer{response.StatusCode, response.Header, string(body)}
}

// get sends a GET exactly as it is spelt here.
func (r *rig) get(caller, target string, headers ...string) answer {
	r.t.Helper()
	if !strings.HasPrefix(strings.Join(headers, ""), "Host:") {
		headers = append(headers, "Host: shop.corp.example")
	}
	c := r.mustDial(caller, httpPort)
	defer c.Close()
	_, err := io.WriteString(c, "GET "+target+" HTTP/1.1\r\n"+strings.Join(headers, "\r\n")+"\r\n\r\n")
	r.Expect(err).NotTo(HaveOccurred())
	return r.read(http.ReadResponse(bufio.NewReader(c), nil))
}

func (r *rig) received(a answer) (got received) {
	r.t.Helper()
	r.Expect(a.Status).To(Equal(http.StatusOK), a.Body)
	r.Expect(json.Unmarshal([]byte(a.Body), &got)).To(Succeed())
	return got
}

func haveStatus(status int) OmegaMatcher { return HaveField("Status", status) }
