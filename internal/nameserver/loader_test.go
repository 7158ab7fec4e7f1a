// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nameserver_test

import (
	"fmt"
	"testing"

	"github.com/miekg/dns"
	. "github.com/onsi/gomega"
)

func TestRecordsAreSwappedWhole(t *testing.T) {
	set := func(i int) []string { return []string{fmt.Sprint("10.0.0.", i), fmt.Sprint("10.0.1.", i)} }
	r := start(t, appAt(set(0)...).Marshal())
	for i := range 10 {
		r.project(appAt(set(i + 1)...).Marshal())
		r.Eventually(func() []string {
			got := r.lookUp()
			r.Expect(got).To(BeElementOf(set(i), set(i+1)))
			return got
		}).Should(Equal(set(i + 1)))
	}
	r.project(appAt().Marshal())
	r.Eventually(r.lookUp).Should(BeEmpty())
	r.Expect(r.exchange("udp", question("corp.ts.net", dns.TypeA)).Rcode).To(Equal(dns.RcodeNameError))
}

func TestABadFileKeepsTheLastGoodRecords(t *testing.T) {
	r := start(t, appAt("10.0.0.1").Marshal())
	r.Expect(r.lookUp()).To(ConsistOf("10.0.0.1"))
	for i, bad := range []string{`{"version":`, "", `{"version":"v1alpha1","ip4":{"` + app + `":["10.0.0.2","ten"]}}`} {
		r.project(bad)
		r.Eventually(r.get).WithArguments("/metrics").Should(MatchRegexp(`tailnet_nameserver_reload_failures_total [%d-9]\n`, i+1))
		r.Expect(r.lookUp()).To(ConsistOf("10.0.0.1"))
		r.Expect(r.get("/readyz")).To(HavePrefix("200"))
	}
	r.project(appAt("10.0.0.3").Marshal())
	r.Eventually(r.lookUp).Should(ConsistOf("10.0.0.3"))
}

// The operator writes no records until the nameserver is ready.
func TestItIsReadyBeforeThereIsAFile(t *testing.T) {
	r := start(t, "")
	r.Expect(r.get("/readyz")).To(HavePrefix("200"))
	r.Expect(r.lookUp()).To(BeEmpty())
	r.project(appAt("10.0.0.1").Marshal())
	r.Eventually(r.lookUp).Should(ConsistOf("10.0.0.1"))
}

func TestItIsAliveButNotReadyUntilItHasHadAGoodFile(t *testing.T) {
	r := start(t, "{")
	r.Expect(r.get("/healthz")).To(HavePrefix("200"))
	r.Expect(r.get("/readyz")).To(HavePrefix("503"))
	r.project(appAt().Marshal())
	r.Eventually(r.get).WithArguments("/readyz").Should(HavePrefix("200"))
}

func TestMetricsCountNamesAndReplies(t *testing.T) {
	r := start(t, appAt("10.0.0.1", "fd00::1").Marshal())
	for _, name := range []string{app, app, "gone.ts.net", "bank.example"} {
		r.exchange("udp", question(name, dns.TypeA))
	}
	metrics := r.get("/metrics")
	for _, line := range []string{
		"records 1", `replies_total{rcode="NOERROR"} 2`, `replies_total{rcode="NXDOMAIN"} 1`, `replies_total{rcode="REFUSED"} 1`,
	} {
		r.Expect(metrics).To(ContainSubstring("\ntailnet_nameserver_" + line + "\n"))
	}
}
