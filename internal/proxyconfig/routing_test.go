// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyconfig_test

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"tailscale.com/ipn"
	"tailscale.com/ipn/conffile"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

var office = netip.MustParsePrefix("10.0.0.0/8")

// reload lays a config over prefs as tailscaled does, and returns what the proxy then reports.
func reload(t *testing.T, daemon proxyconfig.Daemon, prefs *ipn.Prefs) proxyconfig.Report {
	g := NewWithT(t)
	file := filepath.Join(t.TempDir(), proxyconfig.DaemonFile)
	g.Expect(os.WriteFile(file, daemon.Marshal(), 0o600)).To(Succeed())
	config, err := conffile.Load(file)
	g.Expect(err).NotTo(HaveOccurred())
	edits, err := config.Parsed.ToPrefs()
	g.Expect(err).NotTo(HaveOccurred())
	prefs.ApplyEdits(&edits)
	return reportOf(prefs)
}

func reportOf(prefs *ipn.Prefs) proxyconfig.Report {
	return proxyconfig.ParseReport(map[string][]byte{"_current-profile": []byte("profile-1"), "profile-1": prefs.ToBytes()})
}

func TestEachChangeOfRoutingReplacesTheLastAndIsEchoed(t *testing.T) {
	g := NewWithT(t)
	daemon, prefs := proxyconfig.Daemon{Hostname: "web"}, &ipn.Prefs{Hostname: "web"}
	for _, step := range []struct {
		routing proxyconfig.Routing
		routes  string
	}{
		{proxyconfig.Routing{Routes: []netip.Prefix{office}, ExitNode: true}, "[0.0.0.0/0 10.0.0.0/8 ::/0]"},
		{proxyconfig.Routing{Routes: []netip.Prefix{office}}, "[10.0.0.0/8]"},
		{proxyconfig.Routing{AppConnector: true}, "[]"},
		{proxyconfig.Routing{Routes: []netip.Prefix{office}}, "[10.0.0.0/8]"},
		{proxyconfig.Routing{}, "[]"},
	} {
		before := reportOf(prefs)
		daemon.Route(step.routing, before)
		g.Expect(before.Loaded(daemon)).To(BeFalse(), "%v", step)
		g.Expect(reload(t, daemon, prefs).Loaded(daemon)).To(BeTrue(), "%v", step)
		g.Expect(fmt.Sprint(prefs.AdvertiseRoutes)).To(Equal(step.routes))
		g.Expect(prefs.AppConnector.Advertise).To(Equal(step.routing.AppConnector))
		g.Expect(proxyconfig.ParseDaemon(daemon.Marshal())).To(Equal(daemon))
	}
}

func TestAppConnectorIsNamedOnlyToAProxyThatHasBeenOne(t *testing.T) {
	g := NewWithT(t)
	var daemon proxyconfig.Daemon
	daemon.Route(proxyconfig.Routing{}, proxyconfig.Report{})
	g.Expect(string(daemon.Marshal())).To(And(ContainSubstring(`"AdvertiseRoutes":[]`), Not(ContainSubstring("AppConnector"))))

	prefs := &ipn.Prefs{AppConnector: ipn.AppConnectorPrefs{Advertise: true}}
	daemon.Route(proxyconfig.Routing{}, reportOf(prefs))
	reload(t, daemon, prefs)
	g.Expect(prefs.AppConnector.Advertise).To(BeFalse())
}

func TestRoutesThatAnAppConnectorLearnsAreNoMismatch(t *testing.T) {
	g := NewWithT(t)
	daemon, prefs := proxyconfig.Daemon{Hostname: "web"}, &ipn.Prefs{}
	daemon.Route(proxyconfig.Routing{AppConnector: true, Routes: []netip.Prefix{office}}, proxyconfig.Report{})
	reload(t, daemon, prefs)
	prefs.AdvertiseRoutes = append(prefs.AdvertiseRoutes, netip.MustParsePrefix("192.0.2.1/32"))
	g.Expect(reportOf(prefs).Loaded(daemon)).To(BeTrue())
	g.Expect(string(daemon.Unechoed())).To(ContainSubstring(office.String()))
}
