// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package servingcert

import (
	"crypto/tls"
	"crypto/x509"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

const (
	host = "webhook.operator.svc"
	day  = 24 * time.Hour
)

var start = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// verify checks the certificate in the Secret data served against the CA bundle of the Secret data
// trusted, as an API server would.
func verify(served, trusted map[string][]byte, now time.Time) error {
	certificate, err := tls.X509KeyPair(served[corev1.TLSCertKey], served[corev1.TLSPrivateKeyKey])
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(trustBundle(trusted))
	_, err = certificate.Leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots, CurrentTime: now})
	return err
}

func TestRotationNeverBreaksTrustEvenIfOneSideLags(t *testing.T) {
	g := NewWithT(t)
	stored, err := rotate(nil, host, start)
	g.Expect(err).NotTo(HaveOccurred())
	served := map[string]bool{}
	for now := start; now.Before(start.Add(3 * lifetime)); now = now.Add(7 * day) {
		next, err := rotate(stored, host, now)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(verify(next, stored, now)).To(Succeed(), "an API server with the old bundle, on %s", now)
		g.Expect(verify(stored, next, now)).To(Succeed(), "a replica with the old certificate, on %s", now)
		g.Expect(rotate(next, host, now)).To(Equal(next), "a second pass, on %s", now)
		stored, served[string(next[corev1.TLSCertKey])] = next, true
	}
	g.Expect(served).To(HaveLen(5))
}

func TestAnUnusableCertificateIsReplacedAtOnce(t *testing.T) {
	g := NewWithT(t)
	expired, err := rotate(nil, host, start.Add(-2*lifetime))
	g.Expect(err).NotTo(HaveOccurred())
	misnamed, err := rotate(nil, "other.svc", start)
	g.Expect(err).NotTo(HaveOccurred())
	for _, stored := range []map[string][]byte{expired, misnamed, {corev1.TLSCertKey: []byte("garbage")}} {
		data, err := rotate(stored, host, start)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(verify(data, data, start.Add(-time.Minute))).To(Succeed(), "even by a clock that is behind")
	}
}
