// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyconfig_test

import (
	"encoding/json"
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"tailscale.com/ipn"
	tskey "tailscale.com/types/key"
	"tailscale.com/types/persist"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

// state returns the Secret of a running proxy, encoded by Tailscale's own types.
func state(g Gomega, serve *ipn.ServeConfig) map[string][]byte {
	prefs := ipn.Prefs{Hostname: "web", RouteAll: true, Persist: &persist.Persist{NodeID: "nPrefs"}}
	encoded, err := json.Marshal(serve)
	g.Expect(err).NotTo(HaveOccurred())
	return map[string][]byte{
		"_current-profile": []byte("profile-1a2b"), "profile-1a2b": prefs.ToBytes(), "_serve_1a2b": encoded,
		"pod_uid": []byte("uid"), "tailscale_capver": []byte("142"), "https_endpoint": []byte(domain),
		"device_id": []byte("nDevice"), "device_fqdn": []byte(domain + "."), "device_ips": []byte(`["100.64.0.1"]`),
	}
}

func TestParseReport(t *testing.T) {
	g := NewWithT(t)
	data := state(g, nil)
	report := proxyconfig.ParseReport(data)
	g.Expect(report).To(And(
		HaveField("PodUID", types.UID("uid")), HaveField("Capability", proxyconfig.Capability(142)), HaveField("DeviceID", "nDevice"),
		HaveField("FQDN", domain), HaveField("IPs", ConsistOf(netip.MustParseAddr("100.64.0.1"))),
		HaveField("Hostname()", "web"), HaveField("LoginFailed", false), HaveField("NoHTTPS()", false)))
	g.Expect(proxyconfig.ReportedFQDN(data)).To(HavePrefix("web."))
	g.Expect(report.Loaded(proxyconfig.Daemon{Hostname: "web", AcceptRoutes: true})).To(BeTrue())
	g.Expect(report.Loaded(proxyconfig.Daemon{Hostname: "web"})).To(BeFalse())
	g.Expect(report.Loaded(proxyconfig.Daemon{Hostname: "new", AcceptRoutes: true})).To(BeFalse())
}

func TestAReportMayBePartialOrMalformed(t *testing.T) {
	g := NewWithT(t)
	g.Expect(proxyconfig.ParseReport(nil)).To(BeZero())

	data := state(g, nil)
	delete(data, "device_id")
	data["device_ips"], data["tailscale_capver"], data["reissue_authkey"] = []byte(`["100.64.0.1", 7]`), []byte("new"), nil
	g.Expect(proxyconfig.ParseReport(data)).To(And(
		HaveField("DeviceID", "nPrefs"), HaveField("IPs", BeEmpty()), HaveField("Capability", BeZero()), HaveField("LoginFailed", true)))
}

func TestMachineKeyIsThePublicHalf(t *testing.T) {
	g := NewWithT(t)
	machine := tskey.NewMachine()
	private, err := machine.MarshalText()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(proxyconfig.ParseReport(map[string][]byte{"_machinekey": private}).MachineKey()).To(Equal(machine.Public().String()))
	g.Expect(proxyconfig.ParseReport(nil).MachineKey()).To(BeEmpty())
}

func TestServesComparesTheEchoWithTheConfig(t *testing.T) {
	keep := func(*ipn.ServeConfig) {}
	dropRedirect := func(echo *ipn.ServeConfig) { echo.Web[domain+":80"].Handlers["/"].Redirect = "" }
	for name, c := range map[string]struct {
		echo       func(*ipn.ServeConfig)
		key, value string
		want       bool
	}{
		"the same":                          {echo: keep, want: true},
		"another backend":                   {echo: func(echo *ipn.ServeConfig) { echo.Web[domain+":443"].Handlers["/"].Proxy = "http://old" }},
		"no Funnel yet":                     {echo: func(echo *ipn.ServeConfig) { echo.AllowFunnel = nil }},
		"no redirect yet":                   {echo: dropRedirect},
		"no redirect, from an old proxy":    {echo: dropRedirect, key: "tailscale_capver", value: "122", want: true},
		"left from before a restart":        {echo: keep, key: "https_endpoint"},
		"left from before a change of name": {echo: keep, key: "device_fqdn", value: "new.example.ts.net."},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			echo := load(g, site("/"))
			c.echo(echo)
			data := state(g, echo)
			data[c.key] = []byte(c.value)
			g.Expect(proxyconfig.ParseReport(data).Serves(site("/"))).To(Equal(c.want))
		})
	}
}
