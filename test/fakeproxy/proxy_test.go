// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fakeproxy_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

// These tests cover what only the fake has: its holds, its exit reasons and its older releases. A behaviour that the
// stock proxy can show belongs in test/proxycontract.

const (
	kernelMode = "TS_USERSPACE=false"
	serveFile  = "TS_SERVE_CONFIG=/etc/shared/serve"
)

func TestRefusalsAtStart(t *testing.T) {
	for name, tc := range map[string]struct {
		env    []string
		change func(*fleet)
		reason string
	}{
		"userspace": {env: []string{"TS_DEST_IP=10.96.0.9"}, reason: "TS_DEST_IP needs TS_USERSPACE=false"},
		"routes":    {env: []string{"TS_ROUTES="}, reason: "TS_ROUTES conflicts"},
		"target":    {env: []string{kernelMode, "TS_TAILNET_TARGET_FQDN=no.sandbox.ts.net"}, reason: "not on the tailnet"},
		"ancient":   {change: func(f *fleet) { f.container().Image = "tailscale:v1.64.0" }, reason: "no config file"},
		"unprivileged": {
			env: []string{kernelMode}, reason: "NET_ADMIN",
			change: func(f *fleet) { f.container().SecurityContext = nil },
		},
		"unbound": {
			reason: "not allowed to get",
			change: func(f *fleet) {
				f.Expect(api.Delete(f.t.Context(), &rbacv1.RoleBinding{ObjectMeta: meta(f.name)})).To(Succeed())
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, name, tc.env...)
			if tc.change != nil {
				tc.change(f)
			}
			f.start(1)
			f.Eventually(f.exitReason).Should(ContainSubstring(tc.reason))
			f.Eventually(f.pod).WithArguments(0).Should(beWaiting("CrashLoopBackOff"))
			f.Expect(api.Delete(t.Context(), f.set)).To(Succeed())
		})
	}
}

func TestOldImageNeitherReportsNorReloads(t *testing.T) {
	f := newFleet(t, "old")
	f.container().Image = "example.com:5000/tailscale:v1.76.6"
	f.run(1)
	f.Expect(f.state(0)).NotTo(Or(HaveKey("tailscale_capver"), HaveKey("pod_uid")))
	f.configure(0, `Hostname: "older"`)
	f.stamp()
	f.Consistently(f.state).WithArguments(0).Should(HaveKeyWithValue("device_fqdn", HavePrefix("old-0.")))
	f.Expect(api.Delete(t.Context(), f.pod(0))).To(Succeed())
	f.Eventually(f.state).WithArguments(0).Should(HaveKeyWithValue("device_fqdn", HavePrefix("older.")))
}

func TestChangeDuringBootIsMissed(t *testing.T) {
	f := newFleet(t, "missed", serveFile)
	resume := proxies.Hold(fakeproxy.Login, f.name)
	f.start(1)
	f.Eventually(f.loaded).Should(HaveField("ConfigFile", configFile))
	f.configure(0, `AdvertiseServices: ["svc:missed"]`)
	f.stamp()
	f.Consistently(f.state).WithArguments(0).ShouldNot(HaveKey("device_id"))
	resume()
	f.Eventually(f.state).WithArguments(0).Should(HaveKey("device_fqdn"))
	f.stamp()
	f.Consistently(f.advertised).Should(BeEmpty())
}

func TestServeConfigCanBeHeld(t *testing.T) {
	f := newFleet(t, "serve", serveFile)
	f.share("serve", `{"TCP": {"443": {"HTTPS": true}},
		"Web": {"${TS_CERT_DOMAIN}:443": {"Handlers": {"/": {"Proxy": "http://10.96.0.9"}}}}}`)
	resume := proxies.Hold(fakeproxy.Config, f.name)
	f.run(1)
	f.Consistently(f.serveEcho).Should(Equal("{}"))
	resume()
	f.Eventually(f.state).WithArguments(0).Should(HaveKey("serve-0.sandbox.ts.net.crt"))

	f.share("serve", `{"TCP": {"443": {"TCPForward": "10.96.0.9:443"}}}`)
	f.stamp()
	f.Eventually(f.exitReason).Should(ContainSubstring("cannot change from HTTPS to TCP"))
}

func TestSharedCertificateIsRetriedAndCanBeHeld(t *testing.T) {
	f := newFleet(t, "cert", serveFile, "TS_EXPERIMENTAL_CERT_SHARE=true")
	service, err := tailnet.PutService(faketailnet.Service{Name: "svc:cert", Ports: []string{"tcp:443"}})
	f.Expect(err).NotTo(HaveOccurred())
	f.share("serve", fmt.Sprintf(
		`{"Services": {"svc:cert": {"TCP": {"443": {"HTTPS": true}}, "Web": {"%s:443": {}}}}}`, service.FQDN))
	f.run(2)
	f.Eventually(proxies.Issuance).WithArguments(service.FQDN).Should(HaveField("LastError", HaveOccurred()))

	proxies.Hold(fakeproxy.Certificates, f.podName(0))
	f.create(&corev1.Secret{
		ObjectMeta: meta(service.FQDN), Type: corev1.SecretTypeTLS,
		Data: map[string][]byte{corev1.TLSCertKey: {}, corev1.TLSPrivateKeyKey: {}},
	})
	f.Consistently(f.secret, "1500ms").WithArguments(service.FQDN).Should(HaveKeyWithValue(corev1.TLSCertKey, ""))
	proxies.Resume(fakeproxy.Certificates, f.podName(0))
	f.Eventually(f.secret).WithArguments(service.FQDN).ShouldNot(HaveKeyWithValue(corev1.TLSCertKey, ""))
}

func TestBadEgressEntryIsNamed(t *testing.T) {
	f := newFleet(t, "egress", kernelMode, "TS_EGRESS_PROXIES_CONFIG_PATH=/etc/shared")
	f.share("egress-services", `{"bad": {}}`)
	f.start(1)
	f.Eventually(f.exitReason).Should(Equal("egress entry bad: no target"))
	f.Expect(api.Delete(t.Context(), f.set)).To(Succeed())
}

func TestLoadedHasTheLayer3Table(t *testing.T) {
	f := newFleet(t, "layer3", kernelMode, "TS_INGRESS_PROXIES_CONFIG_PATH=/etc/shared/l3")
	f.run(1)
	f.share("l3", `{"svc:dns": {"IPv4Mapping": {"TailscaleServiceIP": "100.64.9.9", "ClusterIP": "10.96.0.9"}}}`)
	f.stamp()
	f.Eventually(f.loaded).Should(HaveField("Layer3", HaveKey("svc:dns")))
	f.Expect(f.pod(0).Status.PodIP).To(HavePrefix("198.18."))
}

// The sandbox's control plane cannot expire a device, so the contract has no such case.
func TestExpiredDeviceExitsAndAsksForAnotherKey(t *testing.T) {
	f := newFleet(t, "expired")
	f.run(1)
	f.Expect(tailnet.ExpireDevice(f.state(0)["device_id"])).To(Succeed())
	f.Eventually(f.state).WithArguments(0).Should(HaveKey("reissue_authkey"))
	f.Expect(f.exitReason()).To(ContainSubstring("has expired"))
}
