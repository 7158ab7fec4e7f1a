// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package rig

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/miekg/dns"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
)

// DNSConfig returns the YAML of a DNSConfig that is named after the namespace.
func DNSConfig(mode dnsv1alpha1.ClusterDNSMode) string {
	return fmt.Sprintf(`
apiVersion: dns.tailscale.com/v1alpha1
kind: DNSConfig
metadata: {name: $NS}
spec: {nameserver: {}, clusterDNS: %s}`, mode)
}

// ForwardingIngress returns the YAML of an Ingress whose own proxy also takes connections from Pods. It leads to
// Echo("web"), and has the hostname "$NS-name".
func ForwardingIngress(name string) string {
	return fmt.Sprintf(`
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: %[1]s
  annotations: {tailscale.com/experimental-forward-cluster-traffic-via-ingress: "true"}
spec:
  ingressClassName: tailscale
  tls: [{hosts: [$NS-%[1]s]}]
  defaultBackend: {service: {name: web, port: {name: http}}}`, name)
}

// NameserverIP returns the address of a DNSConfig's nameserver. It fails unless the DNSConfig is Ready.
func (r *Rig) NameserverIP(ctx context.Context, name string) (string, error) {
	var config dnsv1alpha1.DNSConfig
	if err := r.Ready(ctx, client.ObjectKey{Name: name}, &config); err != nil {
		return "", err
	}
	return config.Status.Nameserver.IP, nil
}

// Resolve asks a nameserver for a name's IPv4 address, from the node and past every cache.
func (r *Rig) Resolve(ctx context.Context, nameserverIP, name string) (string, error) {
	conn, err := r.Cluster.DialContext(ctx, "udp", net.JoinHostPort(nameserverIP, "53"))
	if err != nil {
		return "", err
	}
	defer conn.Close()
	query := new(dns.Msg).SetQuestion(dns.Fqdn(name), dns.TypeA)
	reply, _, err := (&dns.Client{Timeout: time.Second}).ExchangeWithConnContext(ctx, query, &dns.Conn{Conn: conn})
	if err != nil {
		return "", err
	}
	for _, record := range reply.Answer {
		if a, ok := record.(*dns.A); ok {
			return a.A.String(), nil
		}
	}
	return "", fmt.Errorf("%s has no IPv4 address: %s", name, dns.RcodeToString[reply.Rcode])
}
