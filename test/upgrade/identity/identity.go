// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package identity records what an upgrade of the operator must not change.
package identity

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"tailscale.com/client/tailscale/v2"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

// Snapshot is a cluster and its tailnets at one time. Two are equal if no identity or address has changed between
// them, and no proxy was interrupted.
type Snapshot struct {
	Tailnets []Tailnet
	// Certificates has the SHA-256 of each certificate that a proxy serves, by "Secret/key".
	Certificates map[string]string
	// Proxies are keyed by the name of their Pod.
	Proxies map[string]Proxy
	// Services and Ingresses are keyed by "namespace/name". The nameserver's Service is among them.
	Services  map[string]Service
	Ingresses map[string]networkingv1.IngressLoadBalancerStatus
}

// Tailnet is what one admin API lists.
type Tailnet struct {
	// Devices are keyed by MagicDNS name.
	Devices map[string]Device
	// Services has the addresses of each Tailscale Service, by name.
	Services map[string][]string
}

// Device is a device on a tailnet.
type Device struct {
	ID              string
	Addresses, Tags []string
}

// Proxy is one run of a proxy's Pod.
type Proxy struct {
	UID         types.UID
	Restarts    int32
	Terminating bool
}

// Service is the addresses of a Kubernetes Service.
type Service struct {
	ClusterIPs   []string
	ExternalName string
	LoadBalancer corev1.LoadBalancerStatus
}

// Take reads a snapshot.
func Take(ctx context.Context, cluster client.Reader, adminAPIs ...*tailscale.Client) (Snapshot, error) {
	var s Snapshot
	for _, api := range adminAPIs {
		tailnet, err := readTailnet(ctx, api)
		if err != nil {
			return Snapshot{}, err
		}
		s.Tailnets = append(s.Tailnets, tailnet)
	}
	for _, read := range []func(context.Context, client.Reader) error{s.readCertificates, s.readProxies, s.readServices, s.readIngresses} {
		if err := read(ctx, cluster); err != nil {
			return Snapshot{}, err
		}
	}
	return s, nil
}

func readTailnet(ctx context.Context, api *tailscale.Client) (Tailnet, error) {
	devices, err := api.Devices().List(ctx)
	if err != nil {
		return Tailnet{}, fmt.Errorf("list devices: %w", err)
	}
	services, err := api.Services().List(ctx)
	if err != nil {
		return Tailnet{}, fmt.Errorf("list Tailscale Services: %w", err)
	}
	tailnet := Tailnet{Devices: map[string]Device{}, Services: map[string][]string{}}
	for _, device := range devices {
		tailnet.Devices[device.Name] = Device{ID: device.NodeID, Addresses: device.Addresses, Tags: device.Tags}
	}
	for _, service := range services {
		tailnet.Services[service.Name] = service.Addrs
	}
	return tailnet, nil
}

// readCertificates finds a ProxyGroup's certificates in their own Secrets, and a single proxy's in its state Secret.
func (s *Snapshot) readCertificates(ctx context.Context, cluster client.Reader) error {
	var secrets corev1.SecretList
	if err := cluster.List(ctx, &secrets, client.InNamespace(rig.ProxyNamespace)); err != nil {
		return err
	}
	s.Certificates = map[string]string{}
	for _, secret := range secrets.Items {
		for key, value := range secret.Data {
			if strings.HasSuffix(key, ".crt") && len(value) > 0 {
				s.Certificates[secret.Name+"/"+key] = fmt.Sprintf("%x", sha256.Sum256(value))
			}
		}
	}
	return nil
}

// readProxies leaves out the nameserver's Pods, which run the operator's image and so are replaced with it.
func (s *Snapshot) readProxies(ctx context.Context, cluster client.Reader) error {
	var pods corev1.PodList
	if err := cluster.List(ctx, &pods, client.InNamespace(rig.ProxyNamespace)); err != nil {
		return err
	}
	s.Proxies = map[string]Proxy{}
	for _, pod := range pods.Items {
		if !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == "tailscale" }) {
			continue
		}
		proxy := Proxy{UID: pod.UID, Terminating: pod.DeletionTimestamp != nil}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			proxy.Restarts += container.RestartCount
		}
		s.Proxies[pod.Name] = proxy
	}
	return nil
}

func (s *Snapshot) readServices(ctx context.Context, cluster client.Reader) error {
	var services corev1.ServiceList
	if err := cluster.List(ctx, &services); err != nil {
		return err
	}
	s.Services = map[string]Service{}
	for _, svc := range services.Items {
		if svc.Namespace != rig.OperatorNamespace {
			s.Services[svc.Namespace+"/"+svc.Name] = Service{
				ClusterIPs: svc.Spec.ClusterIPs, ExternalName: svc.Spec.ExternalName, LoadBalancer: svc.Status.LoadBalancer,
			}
		}
	}
	return nil
}

func (s *Snapshot) readIngresses(ctx context.Context, cluster client.Reader) error {
	var ingresses networkingv1.IngressList
	if err := cluster.List(ctx, &ingresses); err != nil {
		return err
	}
	s.Ingresses = map[string]networkingv1.IngressLoadBalancerStatus{}
	for _, ingress := range ingresses.Items {
		s.Ingresses[ingress.Namespace+"/"+ingress.Name] = ingress.Status.LoadBalancer
	}
	return nil
}
