// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload_test

import (
	"net/netip"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/golden"
)

func TestObjectsOfTheNameserver(t *testing.T) {
	server := workload.Nameserver{
		Owner: workload.NameserverOwner("ts-dns"), Namespace: "tailscale", Zones: []string{"ts.net", "vpn.example"}, OperatorImage: "operator:v1",
	}
	golden.Check[client.Object](t, "nameserver", server.ServiceAccount(), server.Records(), server.Service(), server.Deployment())

	server.Image, server.ClusterIP = "tailscale/k8s-nameserver:stable", netip.MustParseAddr("10.96.0.53")
	server.Spec = dnsv1alpha1.Nameserver{Replicas: new(int32(2)), Pod: &dnsv1alpha1.NameserverPod{
		NodeSelector:     map[string]string{"pool": "system"},
		Tolerations:      []corev1.Toleration{{Key: "system", Operator: corev1.TolerationOpExists}},
		ImagePullSecrets: []corev1.LocalObjectReference{{Name: "registry"}},
	}}
	golden.Check[client.Object](t, "nameserver-stock", server.Service(), server.Deployment())
}
