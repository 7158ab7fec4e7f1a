// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package rig

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
)

// IngressGroup returns the YAML of a two-replica ProxyGroup that is named after the namespace. class may be empty.
// The manifests below use that group, lead to Echo("web"), and have the hostname "$NS-name".
func IngressGroup(class string) string {
	return fmt.Sprintf(`
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: $NS}
spec: {type: ingress, proxyClass: %q}`, class)
}

// GroupIngress returns the YAML of an Ingress that serves HTTPS, and HTTP too if httpEndpoint is set.
func GroupIngress(name string, httpEndpoint bool) string {
	return fmt.Sprintf(`
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: %[1]s
  annotations: {tailscale.com/proxy-group: $NS, tailscale.com/http-endpoint: "%[2]t"}
spec:
  ingressClassName: tailscale
  tls: [{hosts: [$NS-%[1]s]}]
  defaultBackend: {service: {name: web, port: {name: http}}}`, name, httpEndpoint)
}

// GroupLoadBalancer returns the YAML of a Service with HTTP on 80, and the raw port over TCP and UDP.
func GroupLoadBalancer(name string) string {
	return loadBalancer(name, "tailscale.com/proxy-group: $NS")
}

// HTTPService returns the YAML of a TailscaleService with one HTTP listener.
func HTTPService(name string) string {
	return fmt.Sprintf(`
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: TailscaleService
metadata: {name: %s}
spec:
  proxyGroup: $NS
  listeners: [{port: 80, protocol: HTTP, backend: {service: web, port: http}}]`, name)
}

// Group returns the key of the ProxyGroup that is named after the namespace.
func (n *Namespace) Group() client.ObjectKey { return client.ObjectKey{Name: n.Name} }

// GroupReady fails unless that ProxyGroup is Ready and has exactly replicas Pods, all of them ready.
func (n *Namespace) GroupReady(ctx context.Context, replicas int32) error {
	var group proxyv1alpha1.ProxyGroup
	if err := n.rig.Ready(ctx, n.Group(), &group); err != nil {
		return err
	}
	if status := group.Status; status.Replicas != replicas || status.ReadyReplicas != replicas {
		return fmt.Errorf("ProxyGroup %s has %d Pods and %d ready, not %d", group.Name, status.Replicas, status.ReadyReplicas, replicas)
	}
	return nil
}
