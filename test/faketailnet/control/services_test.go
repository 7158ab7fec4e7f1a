// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package control_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/test/faketailnet/acme"
)

func TestServiceFailsOver(t *testing.T) {
	r := newRig(t)
	laptop, first, second := r.join("laptop"), r.join("first", proxyTag), r.join("second", proxyTag)
	service := r.putService(shop)
	page := laptop.fetch("http://"+service.Addrs[0].String(), nil)
	first.serveShop("first")
	second.serveShop("second")

	first.advertise(shop)
	r.Eventually(page).Should(Equal("first"))
	r.Eventually(laptop.fetch(fmt.Sprintf("http://[%s]", service.Addrs[1]), nil)).Should(Equal("first"))
	r.Eventually(laptop.fetch("http://"+shopFQDN, nil)).Should(Equal("first"))

	second.advertise(shop)
	first.advertise()
	r.Eventually(page).Should(Equal("second"))

	first.advertise(shop)
	r.Expect(second.Close()).To(Succeed())
	r.Eventually(page).Should(Equal("first"))

	r.Expect(r.tailnet.DeleteService(shop)).To(Succeed())
	r.Eventually(laptop.routesTo(first)).Should(HaveLen(2), "only its own addresses")
}

func TestCertificateComesBeforeAdvertising(t *testing.T) {
	r := newRig(t)
	ca, err := acme.Listen(acme.Options{})
	r.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { r.Expect(ca.Close()).To(Succeed()) })
	t.Setenv("TS_DEBUG_ACME_DIRECTORY_URL", ca.DirectoryURL())
	// The client orders certificates through the default transport.
	transport := http.DefaultTransport
	http.DefaultTransport = &http.Transport{TLSClientConfig: r.trusting(ca.ListenerCA())}
	t.Cleanup(func() { http.DefaultTransport = transport })

	laptop, host := r.join("laptop"), r.join("web", proxyTag)
	service := r.putService(shop)
	r.Expect(host.api.SetDNS(t.Context(), "_acme-challenge."+shopFQDN, "x")).To(MatchError(ContainSubstring("403")))

	host.serveShop("secure")
	r.Eventually(host.status).Should(HaveField("CertDomains", HaveExactElements("web.sandbox.ts.net", shopFQDN)))
	_, _, err = host.api.CertPair(t.Context(), shopFQDN)
	r.Expect(err).NotTo(HaveOccurred())

	host.advertise(shop)
	config := r.trusting(ca.Root())
	config.ServerName = shopFQDN
	r.Eventually(laptop.fetch("https://"+service.Addrs[0].String(), config)).Should(Equal("secure"))
	r.Expect(ca.Orders()).To(Equal(1))
}

func TestThousandsOfServices(t *testing.T) {
	const count = 3000
	r := newRig(t)
	laptop, host := r.join("laptop"), r.join("host", proxyTag)
	names := make([]string, count, count+1)
	for i := range names {
		names[i] = r.putService(fmt.Sprintf("svc:app-%d", i)).Name
	}
	host.serveShop("one more")
	host.advertise(names...)
	r.Eventually(laptop.routesTo(host)).Should(HaveLen(2 + 2*count))

	start := time.Now()
	service := r.putService(shop)
	host.advertise(append(names, shop)...)
	r.Eventually(laptop.routesTo(host)).Should(HaveLen(2 + 2*(count+1)))
	t.Logf("one more Service was routed after %s", time.Since(start))
	r.Eventually(laptop.fetch("http://"+service.Addrs[0].String(), nil)).Should(Equal("one more"))
}

func (r *rig) trusting(pem []byte) *tls.Config {
	roots := x509.NewCertPool()
	r.Expect(roots.AppendCertsFromPEM(pem)).To(BeTrue())
	return &tls.Config{RootCAs: roots}
}
