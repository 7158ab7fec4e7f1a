// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyconfig_test

import (
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
	"tailscale.com/ipn"
	"tailscale.com/kube/ingressservices"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

const (
	shopName  = "shop.example.ts.net"
	ampleRoom = 1 << 19
)

type (
	entry     = proxyconfig.IngressEntry
	table     = proxyconfig.IngressTable
	protocols = map[uint16]string
)

// entryOf returns an entry with a listener on each port. Its web listeners have a path of padding bytes.
func entryOf(ports protocols, padding int) entry {
	var e entry
	for port, protocol := range ports {
		switch protocol {
		case "TCP":
			e.Site.Listen(port, proxyconfig.Listener{TCPForward: "10.0.0.1:80"})
		case "TLS":
			e.Site.Listen(port, proxyconfig.Listener{TCPForward: "10.0.0.1:80", TerminateTLS: shopName})
		default:
			e.Site.AddWeb(shopName, port, protocol == "HTTPS", proxyconfig.Handlers{"/" + strings.Repeat("x", padding): {Proxy: "http://10.0.0.1:80"}})
		}
	}
	return e
}

func passthroughEntry() entry {
	return proxyconfig.Passthrough(
		[]netip.Addr{netip.MustParseAddr("100.64.0.1"), netip.MustParseAddr("fd7a:115c:a1e0::1")}, []netip.Addr{netip.MustParseAddr("10.0.0.1")})
}

// asProxyReads parses a table's serve file as the stock proxy does.
func asProxyReads(g Gomega, t table) *ipn.ServeConfig {
	var config ipn.ServeConfig
	g.Expect(json.Unmarshal([]byte(t.Files()[proxyconfig.ServeFile]), &config)).To(Succeed())
	return &config
}

func protocolsOf(service *ipn.ServiceConfig) protocols {
	ports := protocols{}
	if service == nil {
		return ports
	}
	for port, handler := range service.TCP {
		switch {
		case handler.HTTP:
			ports[port] = "HTTP"
		case handler.HTTPS:
			ports[port] = "HTTPS"
		case handler.TerminateTLS != "":
			ports[port] = "TLS"
		default:
			ports[port] = "TCP"
		}
	}
	return ports
}

// offersOf offers each entry of a table, by name.
func offersOf(wanted table) []proxyconfig.IngressOffer {
	var offers []proxyconfig.IngressOffer
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		offers = append(offers, proxyconfig.IngressOffer{Name: name, Entry: wanted[name]})
	}
	return offers
}

func keepNone(proxyconfig.ServiceName) bool { return false }

func TestTheProxyReadsAndEchoesAnIngressTable(t *testing.T) {
	g := NewWithT(t)
	ports := protocols{80: "HTTP", 443: "HTTPS", 5432: "TCP", 6379: "TLS"}
	written := table{"svc:shop": entryOf(ports, 0), "svc:dns": passthroughEntry()}
	config := asProxyReads(g, written)
	g.Expect(config.Services).To(HaveLen(1))
	g.Expect(protocolsOf(config.Services["svc:shop"])).To(Equal(ports))
	var rules ingressservices.Configs
	g.Expect(json.Unmarshal([]byte(written.Files()[proxyconfig.Layer3File]), &rules)).To(Succeed())
	g.Expect(rules).To(Equal(ingressservices.Configs{"svc:dns": {IPv4Mapping: &ingressservices.Mapping{
		TailscaleServiceIP: netip.MustParseAddr("100.64.0.1"), ClusterIP: netip.MustParseAddr("10.0.0.1"),
	}}}))

	echo, err := json.Marshal(config)
	g.Expect(err).NotTo(HaveOccurred())
	status, err := json.Marshal(ingressservices.Status{Configs: rules})
	g.Expect(err).NotTo(HaveOccurred())
	report := proxyconfig.ParseReport(map[string][]byte{"_current-profile": []byte("profile-1"), "_serve_1": echo, proxyconfig.Layer3File: status})
	g.Expect(report.IngressTable()).To(Equal(written))
	g.Expect(proxyconfig.ParseIngressTable(written.Files())).To(Equal(written))
}

func TestAPassthroughServesOnlyTheAddressesThatItMaps(t *testing.T) {
	g := NewWithT(t)
	for address, served := range map[string]bool{"100.64.0.1": true, "100.64.0.2": false, "fd7a:115c:a1e0::1": false} {
		g.Expect(passthroughEntry().Serves(netip.MustParseAddr(address))).To(Equal(served), address)
	}
}

func TestAnEntryAwaitingItsCertificateOrdersItAndEndsNoTLS(t *testing.T) {
	g := NewWithT(t)
	g.Expect(entryOf(protocols{80: "HTTP"}, 0).Certificate()).To(BeEmpty())
	for port, protocol := range (protocols{443: "HTTPS", 6379: "TLS"}) {
		waiting := entryOf(protocols{80: "HTTP", port: protocol}, 0).AwaitingCertificate()
		g.Expect(waiting.Certificate()).To(Equal(shopName))
		g.Expect(protocolsOf(asProxyReads(g, table{"svc:shop": waiting}).Services["svc:shop"])).To(Equal(protocols{80: "HTTP", port: "TCP"}))
	}
}

func TestNextDropsWhatIsNeitherOfferedNorKept(t *testing.T) {
	e := entryOf(protocols{80: "HTTP"}, 0)
	next, _ := table{"svc:kept": e, "svc:gone": e}.Next(offersOf(table{"svc:new": e}),
		func(name proxyconfig.ServiceName) bool { return name == "svc:kept" }, nil, ampleRoom)
	NewWithT(t).Expect(slices.Sorted(maps.Keys(next))).To(Equal([]proxyconfig.ServiceName{"svc:kept", "svc:new"}))
}

func TestNextRefusesOnlyWhatDoesNotFit(t *testing.T) {
	g := NewWithT(t)
	web := func(padding int) entry { return entryOf(protocols{80: "HTTP"}, padding) }
	held := table{"svc:a": web(1000), "svc:b": web(1000)}
	next, refused := held.Next(offersOf(table{"svc:a": web(2500), "svc:b": web(1000), "svc:c": web(1000), "svc:d": web(0)}), keepNone, nil, 3000)
	g.Expect(slices.Sorted(maps.Keys(refused))).To(Equal([]proxyconfig.ServiceName{"svc:a", "svc:c"}))
	g.Expect(next.Files()).To(Equal(table{"svc:a": web(1000), "svc:b": web(1000), "svc:d": web(0)}.Files()))

	_, refused = held.Next(offersOf(table{"svc:a": web(900), "svc:b": web(1000)}), keepNone, nil, 100)
	g.Expect(refused).To(BeEmpty(), "an entry may shrink in a table that is already too large")
}

func TestAnEntryKeepsItsRoomWhileItChangesProtocol(t *testing.T) {
	g := NewWithT(t)
	written := table{"svc:a": entryOf(protocols{80: "HTTP"}, 2000)}
	wanted := table{"svc:a": entryOf(protocols{80: "HTTPS"}, 2000), "svc:b": entryOf(protocols{80: "HTTP"}, 2000)}
	for range 2 {
		written, _ = written.Next(offersOf(wanted), keepNone, []table{written}, 3000)
	}
	g.Expect(written.Has("svc:a", wanted["svc:a"])).To(BeTrue())
	g.Expect(written).To(HaveLen(1))
}

// Each replica loads the latest table at moments of its own, so it may skip any number of them.
func TestNoOffersChangeALivePortsProtocolOrPassTheRoom(t *testing.T) {
	names := rapid.SampledFrom([]proxyconfig.ServiceName{"svc:a", "svc:b"})
	ports := rapid.MapOfN(rapid.Uint16Range(80, 81), rapid.SampledFrom([]string{"HTTP", "HTTPS", "TCP", "TLS"}), 1, 2)
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		room := rapid.SampledFrom([]int{600, 1500, ampleRoom}).Draw(t, "room")
		wanted, written, replicas := table{}, table{}, []table{{}, {}}
		write := func(*rapid.T) {
			next, _ := written.Next(offersOf(wanted), keepNone, replicas, room)
			files := next.Files()
			const emptyFiles = len(`{"Services":{}}{}`)
			g.Expect(len(files[proxyconfig.ServeFile]) + len(files[proxyconfig.Layer3File])).To(BeNumerically("<=", room+emptyFiles))
			written = proxyconfig.ParseIngressTable(files)
			for _, running := range replicas {
				for name, service := range asProxyReads(g, running).Services {
					after := protocolsOf(asProxyReads(g, written).Services[name])
					for port, protocol := range protocolsOf(service) {
						g.Expect(after[port]).To(BeElementOf("", protocol), "%s port %d", name, port)
					}
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"listen": func(t *rapid.T) {
				wanted[names.Draw(t, "name")] = entryOf(ports.Draw(t, "ports"), rapid.IntRange(0, 500).Draw(t, "padding"))
			},
			"pass through": func(t *rapid.T) { wanted[names.Draw(t, "name")] = passthroughEntry() },
			"remove":       func(t *rapid.T) { delete(wanted, names.Draw(t, "name")) },
			"load":         func(t *rapid.T) { replicas[rapid.IntRange(0, 1).Draw(t, "replica")] = written },
			"":             write,
		})

		for range 2 {
			replicas = []table{written, written}
			write(t)
		}
		if room == ampleRoom {
			g.Expect(written.Files()).To(Equal(wanted.Files()), "replicas that keep up get what is wanted")
		}
	})
}
