// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package certificates

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/metrics"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// ExpiryCollector returns a collector of the time at which each certificate in use expires. A replica renews a certificate
// long before that, so an early expiry shows that renewal is failing.
func (s *Store) ExpiryCollector() prometheus.Collector { return expiryCollector{s} }

type expiryCollector struct{ store *Store }

// Describe implements prometheus.Collector.
func (c expiryCollector) Describe(out chan<- *prometheus.Desc) { out <- metrics.CertificateExpiry }

// Collect implements prometheus.Collector.
func (c expiryCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	secrets, _ := c.store.list(ctx) // There are none until the cache is filled.
	for i := range secrets {
		secret := &secrets[i]
		block, _ := pem.Decode(secret.Data[corev1.TLSCertKey])
		if _, unused := secret.Annotations[annotationUnusedSince]; unused || block == nil {
			continue
		}
		if leaf, err := x509.ParseCertificate(block.Bytes); err == nil {
			group, _ := workload.OwnerOf(secret)
			out <- prometheus.MustNewConstMetric(metrics.CertificateExpiry, prometheus.GaugeValue, float64(leaf.NotAfter.Unix()), group.Name, secret.Name)
		}
	}
}
