// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package servingcert

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Besides the current certificate, the Secret holds the next one as the current one nears expiry, and
// the previous one after a rotation.
const (
	keyNextCert = "next.crt"
	keyNextKey  = "next.key"
	keyLastCert = "last.crt"
)

const (
	lifetime = 365 * 24 * time.Hour
	// The next certificate joins the CA bundle announceBefore the current one expires, and is served from
	// switchBefore. Every API server trusts it by then.
	announceBefore = lifetime / 3
	switchBefore   = lifetime / 4
	clockSkew      = time.Hour
)

// rotate returns the data that the Secret should hold at now, given the stored data. Each certificate is
// self-signed, so the CA bundle lists the certificates themselves.
func rotate(stored map[string][]byte, host string, now time.Time) (map[string][]byte, error) {
	current := pair{stored[corev1.TLSCertKey], stored[corev1.TLSPrivateKeyKey]}
	next := pair{stored[keyNextCert], stored[keyNextKey]}
	last := stored[keyLastCert]

	if current.remaining(host, now) < switchBefore && next.remaining(host, now) > switchBefore {
		// Keep trusting the old certificate, because other replicas serve it until they see this change.
		last, current, next = current.cert, next, pair{}
	}
	var err error
	switch remaining := current.remaining(host, now); {
	case remaining <= 0:
		next = pair{}
		current, err = issue(host, now)
	case remaining < announceBefore && next.remaining(host, now) <= switchBefore:
		next, err = issue(host, now)
	}

	data := map[string][]byte{corev1.TLSCertKey: current.cert, corev1.TLSPrivateKeyKey: current.key}
	if next.cert != nil {
		data[keyNextCert], data[keyNextKey] = next.cert, next.key
	}
	if last != nil {
		data[keyLastCert] = last
	}
	return data, err
}

// trustBundle returns every certificate that a replica may be serving now or soon.
func trustBundle(data map[string][]byte) []byte {
	return slices.Concat(data[corev1.TLSCertKey], data[keyNextCert], data[keyLastCert])
}

// pair is a certificate and its key, in PEM.
type pair struct{ cert, key []byte }

// remaining returns how long the certificate stays valid for host, or zero if it is unusable.
func (p pair) remaining(host string, now time.Time) time.Duration {
	parsed, err := tls.X509KeyPair(p.cert, p.key)
	if err != nil || parsed.Leaf.VerifyHostname(host) != nil {
		return 0
	}
	return parsed.Leaf.NotAfter.Sub(now)
}

func issue(host string, now time.Time) (pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return pair{}, fmt.Errorf("generate the webhook's key: %w", err)
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "tailnet-operator webhook"},
		DNSNames:    []string{host},
		NotBefore:   now.Add(-clockSkew),
		NotAfter:    now.Add(lifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return pair{}, fmt.Errorf("sign the webhook's certificate: %w", err)
	}
	var issued pair
	if issued.cert, err = cert.EncodeCertificates(&x509.Certificate{Raw: der}); err == nil {
		issued.key, err = keyutil.MarshalPrivateKeyToPEM(key)
	}
	return issued, err
}
