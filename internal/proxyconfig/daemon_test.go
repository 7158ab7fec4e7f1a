// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyconfig_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/utils/ptr"
	"tailscale.com/ipn/conffile"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

func TestTailscaledReadsTheDaemonFile(t *testing.T) {
	for _, daemon := range []proxyconfig.Daemon{
		{Hostname: "web"},
		{ServerURL: "https://control.example", AuthKey: "tskey-auth-1", Hostname: "web", AcceptRoutes: true, NoStatefulFiltering: true},
	} {
		g := NewWithT(t)
		file := filepath.Join(t.TempDir(), proxyconfig.DaemonFile)
		g.Expect(os.WriteFile(file, daemon.Marshal(), 0o600)).To(Succeed())
		config, err := conffile.Load(file)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(config.Parsed.Locked.EqualBool(false)).To(BeTrue())
		g.Expect(ptr.Deref(config.Parsed.AuthKey, "")).To(Equal(daemon.AuthKey))

		// A setting that is left out keeps its last value, so each must be stated even when it is false.
		g.Expect(config.Parsed.ToPrefs()).To(And(
			HaveField("Hostname", "web"), HaveField("ControlURL", daemon.ServerURL),
			HaveField("RouteAllSet", true), HaveField("RouteAll", daemon.AcceptRoutes),
			HaveField("CorpDNSSet", true), HaveField("CorpDNS", false),
			HaveField("NoStatefulFilteringSet", daemon.NoStatefulFiltering)))
		g.Expect(proxyconfig.ParseDaemon(append(daemon.Marshal(), '\n'))).To(Equal(daemon))
	}
}

func TestParseDaemonNamesTheFile(t *testing.T) {
	NewWithT(t).Expect(proxyconfig.ParseDaemon([]byte("{"))).Error().To(MatchError(ContainSubstring(proxyconfig.DaemonFile)))
}
