// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyconfig_test

import (
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

// A proxy can write anything to its state Secret. Each input replaces one value of a sound one.
func FuzzReport(f *testing.F) {
	g := NewWithT(f)
	sound := func(g Gomega) map[string][]byte { return state(g, load(g, site("/"))) }
	for key, value := range sound(g) {
		f.Add(key, value)
		f.Add(key, []byte("null"))
	}
	for _, seed := range [][2]string{
		{"device_id", "../tailnet/-/keys"}, {"device_id", ".."}, {"device_id", "n1?all=true"}, {"device_fqdn", `a".b\`},
		{"_machinekey", "privkey:00"}, {"reissue_authkey", ""}, {"tls.crt", "certificate"},
		{"_serve_1a2b", `{"TCP":{"443":null},"Web":{"a:443":null},"Services":{"svc:a":null,"b":{"TCP":{"80":{"HTTP":true}}}}}`},
		{proxyconfig.Layer3File, `{"configs":{"svc:a":{"IPv4Mapping":{"TailscaleServiceIP":"100.64.0.1","ClusterIP":"10.0.0.1"}},"svc:b":null},"podIPv4":"10.1.0.1"}`},
		{proxyconfig.EgressFile, `{"podIPv4":"10.1.0.1","services":{"a":{"ports":[{"protocol":"TCP","matchPort":10000,"targetPort":80}],` +
			`"tailnetTargetIPs":["100.64.0.1"],"tailnetTarget":{"fqdn":"db"}},"b":null}}`},
	} {
		f.Add(seed[0], []byte(seed[1]))
	}
	f.Fuzz(func(t *testing.T, key string, value []byte) {
		g := NewWithT(t)
		data := sound(g)
		data[key] = value
		report := proxyconfig.ParseReport(data)

		g.Expect(url.JoinPath("/device", report.DeviceID, "tags")).To(Or(Equal("/device/"+url.QueryEscape(report.DeviceID)+"/tags"), Equal("/device/tags")))
		g.Expect(report.DeviceID).NotTo(ContainSubstring("."))
		g.Expect(report.MachineKey()).To(MatchRegexp(`^(mkey:[0-9a-f]{64})?$`))
		g.Expect(report.Room()).To(BeNumerically("<", 2<<20))
		g.Expect(report.Serves(site("/other"))).To(BeFalse())
		g.Expect(report.Loaded(proxyconfig.Daemon{Hostname: "never asked for"})).To(BeFalse())

		podIPs := []corev1.PodIP{{IP: "10.1.0.1"}}
		g.Expect(func() {
			report.Advertised()
			report.Ignores(report.IPs...)
			proxyconfig.RecoverEgressTable([]proxyconfig.EgressTable{report.EgressTable(podIPs)}).Files("", 1)
			report.IngressTable()
		}).NotTo(Panic())

		g.Expect(proxyconfig.ParseReport(proxyconfig.WithoutIdentity(data))).To(And(HaveField("DeviceID", ""), HaveField("MachineKey()", "")))
	})
}
