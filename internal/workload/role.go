// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload

import (
	"cmp"
	"net/netip"
	"path"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"tailscale.com/kube/kubetypes"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

// Role is the job of a fleet, as far as it shapes the Pod.
type Role struct {
	// product is what the Pods run. It is empty for the stock proxy.
	product proxyclass.Product
	account account
	// app is how the proxy describes itself to the control plane.
	app string
	env []corev1.EnvVar
	// kernelEnv is added to env, unless the proxy runs in userspace.
	kernelEnv []corev1.EnvVar
	// kernelOnly names the traffic, if a proxy in userspace cannot carry it.
	kernelOnly string
	// prefersUserspace is set if the kernel would gain the proxy nothing.
	prefersUserspace bool
	// userspaceOnly is set if the networking mode of the class and of the operator do not apply.
	userspaceOnly bool
	// noNodePorts is set if the static endpoints of the class do not apply.
	noNodePorts bool
	// replicated is set if the fleet can be scaled, and any replica can take over another's traffic.
	replicated bool
	// oldest is the oldest proxy release that can do the job. It is zero if every supported release can.
	oldest proxyclass.Release
	// capturesPodIP is set if every connection to the Pod's address is forwarded, kubelet's probes included.
	capturesPodIP bool
	// getsCertificates is set if the proxy speaks ACME.
	getsCertificates bool
	// servesCluster is set if serve has to answer connections that do not come through the tunnel.
	servesCluster bool
	// headless is the basis of a headless Service's spec, if the cluster finds the Pods by name.
	headless *corev1.ServiceSpec
	// sharesCertificates is set if the replicas keep certificates in Secrets that they all read.
	sharesCertificates bool
	// sharesAccount is set if they order those with an ACME account that other groups use too.
	sharesAccount bool
	// group is set for the replicas of a ProxyGroup.
	group *groupRole
	// router is set if the Pods also run the router, from routerImage.
	router      *proxyv1alpha1.Router
	routerImage string
	// targetFQDN is a tailnet name without which the proxy does not start.
	targetFQDN string
}

// account is the ServiceAccount of a fleet's Pods. The zero value is one that is named after the fleet.
type account struct {
	name        string
	annotations map[string]string
	// installed is set if it comes with the install, and the operator does not write it.
	installed bool
	// uid is that of an installed account.
	uid types.UID
}

// Product returns what the Role's Pods run.
func (r Role) Product() proxyclass.Product { return cmp.Or(r.product, proxyclass.Proxy) }

// TargetFQDN returns the tailnet name that the proxy must see in order to run, if there is one.
func (r Role) TargetFQDN() string { return r.targetFQDN }

// IsEgressGroup reports whether the Role is that of an egress group.
func (r Role) IsEgressGroup() bool {
	return r.group != nil && r.group.groupType == proxyv1alpha1.ProxyGroupEgress
}

// OldestRelease returns the oldest proxy that can do the job.
func (r Role) OldestRelease() proxyclass.Release {
	return max(r.oldest, proxyclass.OldestForSingleProxies)
}

// Replicated is the Role of a fleet that can be scaled, and that needs nothing else from its Role.
func Replicated() Role { return Role{replicated: true} }

// ownServeConfig has a proxy read a serve config from its config Secret.
var ownServeConfig = corev1.EnvVar{Name: "TS_SERVE_CONFIG", Value: path.Join(configDir, proxyconfig.ServeFile)}

// ExposeIP forwards all tailnet traffic to an address in the cluster. In userspace it serves its serve config instead.
func ExposeIP(ip netip.Addr) Role {
	return expose(corev1.EnvVar{Name: "TS_DEST_IP", Value: ip.String()})
}

// ExposeName is ExposeIP for a DNS name.
func ExposeName(name string) Role {
	return expose(corev1.EnvVar{Name: "TS_EXPERIMENTAL_DEST_DNS_NAME", Value: name})
}

func expose(destination corev1.EnvVar) Role {
	// With kernel networking the serve config file does not exist. The variable is still set, because it makes the proxy
	// clear a serve config that it had in userspace.
	return Role{app: kubetypes.AppIngressProxy, env: []corev1.EnvVar{ownServeConfig}, kernelEnv: []corev1.EnvVar{destination}}
}

// Connector routes what the replica's config Secret says.
func Connector(appConnector bool) Role {
	role := Role{app: kubetypes.AppConnector, replicated: true}
	if appConnector {
		role.oldest = proxyclass.OldestForAppConnectors
	}
	return role
}

// EgressIP forwards all cluster traffic to an address on the tailnet.
func EgressIP(ip netip.Addr) Role {
	return egress(corev1.EnvVar{Name: "TS_TAILNET_TARGET_IP", Value: ip.String()}, familiesOf(ip))
}

// EgressFQDN forwards all cluster traffic to a name on the tailnet.
func EgressFQDN(fqdn string) Role {
	role := egress(corev1.EnvVar{Name: "TS_TAILNET_TARGET_FQDN", Value: fqdn + "."}, familiesOf(netip.Addr{}))
	role.targetFQDN = fqdn
	return role
}

func egress(target corev1.EnvVar, headless corev1.ServiceSpec) Role {
	return Role{app: kubetypes.AppEgressProxy, kernelOnly: "egress", capturesPodIP: true, env: []corev1.EnvVar{target}, headless: &headless}
}

// Ingress serves HTTP from the serve config in the replica's config Secret. With forwardCluster, it also serves
// Pods that connect to its own Pod's address, which takes the kernel.
func Ingress(forwardCluster bool) Role {
	role := Role{
		app:              kubetypes.AppIngressResource,
		getsCertificates: true,
		prefersUserspace: !forwardCluster,
		env:              []corev1.EnvVar{ownServeConfig},
	}
	if forwardCluster {
		role.kernelOnly, role.capturesPodIP, role.servesCluster = "cluster traffic to an Ingress", true, true
		role.env = append(role.env, corev1.EnvVar{Name: "EXPERIMENTAL_ALLOW_PROXYING_CLUSTER_TRAFFIC_VIA_INGRESS", Value: "true"})
	}
	return role
}
