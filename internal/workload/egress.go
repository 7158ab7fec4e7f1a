// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"tailscale.com/kube/kubetypes"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

// EgressGate is the readiness gate of an egress group's Pods. It opens once cluster traffic reaches a Pod.
const EgressGate corev1.PodConditionType = "tailscale.com/egress-services"

// AnnotationGroup is the full name of the ProxyGroup that an EndpointSlice leads to.
const AnnotationGroup = "proxy.tailscale.com/group"

// AnnotationTableKey is on a ClusterIP Service that was adopted. It holds the key that its entry has in the group's table.
const AnnotationTableKey = "proxy.tailscale.com/table-key"

// LabelServiceType is on a ClusterIP Service and on its EndpointSlices.
const LabelServiceType = "tailscale.com/svc-type"

// egressGraceSeconds is how long a replica may wait for traffic to leave it.
const egressGraceSeconds = 360

// HealthPortMap is the one port of an egress group's health Service.
var HealthPortMap = proxyconfig.PortMap{Port: proxyconfig.Port{Protocol: corev1.ProtocolTCP, Number: HealthPort}, Listen: HealthPort}

// EgressGroup forwards cluster traffic to the tailnet by the table in the group's shared ConfigMap.
func EgressGroup() Role {
	return Role{
		app:        kubetypes.AppProxyGroupEgress,
		kernelOnly: "egress",
		replicated: true,
		oldest:     proxyclass.OldestForGroups,
		group:      &groupRole{groupType: proxyv1alpha1.ProxyGroupEgress, gate: EgressGate, preStop: true},
		env:        []corev1.EnvVar{{Name: "TS_EGRESS_PROXIES_CONFIG_PATH", Value: sharedDir}},
	}
}

// addPreStopHook has a Pod that is told to stop carry on until its group's health Service no longer leads to it.
func (f DesiredFleet) addPreStopHook(pod *corev1.PodSpec) {
	pod.TerminationGracePeriodSeconds = new(int64(egressGraceSeconds))
	if f.ServesHealth() {
		pod.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{
			HTTPGet: &corev1.HTTPGetAction{Path: kubetypes.EgessServicesPreshutdownEP, Port: intstr.FromInt32(HealthPort)},
		}}
	}
}

// LacksPreStopHook reports whether the fleet should hand over its traffic gracefully, but its class rules that out.
func (f DesiredFleet) LacksPreStopHook() bool {
	return f.Role.group != nil && f.Role.group.preStop && !f.ServesHealth()
}

// HasPreStopHook reports whether a Pod has the hook of addPreStopHook, and so answers on HealthPort.
func HasPreStopHook(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return c.Name == ProxyContainer && c.Lifecycle != nil && c.Lifecycle.PreStop != nil && c.Lifecycle.PreStop.HTTPGet != nil
	})
}

// EgressName returns the name of the Service through which a group carries the user's Service o. It is the same for
// every group, and users commit it to their manifests.
func (o Owner) EgressName() string {
	return names.WithDigest("ts-"+o.Name, "egress/"+o.Namespace+"/"+o.Name, maxStatefulSetName)
}

// EgressService returns that ClusterIP Service. target is the zero address for a target that is a name.
func (o Owner) EgressService(namespace string, group Owner, target netip.Addr, ports []proxyconfig.Port) *corev1.Service {
	return portsService(o.egressMeta(namespace, o.EgressName(), group), familiesOf(target), ports)
}

// KeepExisting gives clusterIPService the name of the existing Service. If that was adopted, it keeps its IP families too,
// as long as they can reach the target.
func KeepExisting(clusterIPService, existing *corev1.Service) {
	clusterIPService.Name = existing.Name
	if needed := clusterIPService.Spec.IPFamilies; len(needed) > 0 && existing.Annotations[AnnotationTableKey] != "" && slices.Contains(existing.Spec.IPFamilies, needed[0]) {
		clusterIPService.Spec.IPFamilyPolicy, clusterIPService.Spec.IPFamilies = new(*existing.Spec.IPFamilyPolicy), slices.Clone(existing.Spec.IPFamilies)
	}
}

// TableKey returns the key of a ClusterIP Service's entry. Under another key, the proxies would tear its rules down and build them anew.
func TableKey(clusterIPService *corev1.Service) string {
	return cmp.Or(clusterIPService.Annotations[AnnotationTableKey], clusterIPService.Name)
}

func (o Owner) egressMeta(namespace, name string, group Owner) metav1.ObjectMeta {
	metadata := o.ObjectMeta(namespace, name)
	metadata.Labels[LabelProxyGroup] = group.FleetName()
	metadata.Annotations[AnnotationGroup] = group.Name
	if o != group {
		metadata.Labels[LabelServiceType] = "egress"
	}
	return metadata
}

// HealthName returns the name of the Service that leads to every replica of the egress group o that takes traffic.
func (o Owner) HealthName() string {
	return names.WithDigest("ts-"+o.Name+"-health", "health/"+o.Name, maxStatefulSetName)
}

// HealthService returns that Service.
func (o Owner) HealthService(namespace string) *corev1.Service {
	return portsService(o.egressMeta(namespace, o.HealthName(), o), familiesOf(netip.Addr{}), []proxyconfig.Port{HealthPortMap.Port})
}

// HealthURL returns where a Pod's health is asked for through the health Service, or "" if the two share no family.
// A proxy listens on its Pod's first address.
func HealthURL(health *corev1.Service, podIP string) string {
	first, _ := netip.ParseAddr(podIP)
	for _, text := range health.Spec.ClusterIPs {
		if ip, err := netip.ParseAddr(text); err == nil && (!first.IsValid() || ip.Is4() == first.Is4()) {
			return "http://" + netip.AddrPortFrom(ip, HealthPort).String() + "/healthz"
		}
	}
	return ""
}

// familiesOf returns the start of a Service's spec. A proxy cannot forward between families, so for a target that is an
// address, cluster DNS must offer no other.
func familiesOf(target netip.Addr) corev1.ServiceSpec {
	if !target.IsValid() {
		return corev1.ServiceSpec{IPFamilyPolicy: new(corev1.IPFamilyPolicyPreferDualStack)}
	}
	return corev1.ServiceSpec{IPFamilyPolicy: new(corev1.IPFamilyPolicySingleStack), IPFamilies: []corev1.IPFamily{FamilyOf(target)}}
}

// FamilyOf returns the family of an address.
func FamilyOf(ip netip.Addr) corev1.IPFamily {
	if ip.Is4() {
		return corev1.IPv4Protocol
	}
	return corev1.IPv6Protocol
}

// portsService returns a Service with no selector. Its EndpointSlices decide the ports on the Pods.
func portsService(metadata metav1.ObjectMeta, spec corev1.ServiceSpec, ports []proxyconfig.Port) *corev1.Service {
	for _, port := range ports {
		spec.Ports = append(spec.Ports, corev1.ServicePort{
			Name: PortName(port), Protocol: port.Protocol, Port: int32(port.Number), TargetPort: intstr.FromInt32(int32(port.Number)),
		})
	}
	return &corev1.Service{ObjectMeta: metadata, Spec: spec}
}

// PortName does not depend on the user's name for a port, so that renaming one interrupts nothing.
func PortName(port proxyconfig.Port) string {
	return fmt.Sprintf("%s-%d", strings.ToLower(string(port.Protocol)), port.Number)
}

// Endpoint is one address of a replica. Pod is nil for something else that answers in its place.
type Endpoint struct {
	Pod *corev1.Pod
	IP  netip.Addr
}

// Slice returns the EndpointSlice of one family by which the Service called service, made for o, leads to a group.
// Each group has slices of its own, so that a Service can be on two while it moves.
func (o Owner) Slice(
	namespace, service string, group Owner, family corev1.IPFamily, ports []proxyconfig.PortMap, endpoints []Endpoint,
) *discoveryv1.EndpointSlice {
	name := names.WithDigest(service, group.Name, validation.DNS1123LabelMaxLength) + "-" + strings.ToLower(string(family))
	slice := &discoveryv1.EndpointSlice{ObjectMeta: o.egressMeta(namespace, name, group), AddressType: discoveryv1.AddressType(family)}
	slice.Labels[discoveryv1.LabelServiceName] = service
	slice.Labels[discoveryv1.LabelManagedBy] = ManagedBy
	for _, port := range ports {
		slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{
			Name: new(PortName(port.Port)), Protocol: new(port.Protocol), Port: new(int32(port.Listen)),
		})
	}
	for _, endpoint := range endpoints {
		if FamilyOf(endpoint.IP) != family {
			continue
		}
		listed := discoveryv1.Endpoint{Addresses: []string{endpoint.IP.String()}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}
		if pod := endpoint.Pod; pod != nil {
			listed.TargetRef = &corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
		}
		slice.Endpoints = append(slice.Endpoints, listed)
	}
	slices.SortFunc(slice.Ports, func(a, b discoveryv1.EndpointPort) int { return cmp.Compare(*a.Name, *b.Name) })
	return slice
}

// Lists reports whether a slice has a Pod among its endpoints.
func Lists(slice *discoveryv1.EndpointSlice, pod *corev1.Pod) bool {
	return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return e.TargetRef != nil && e.TargetRef.UID == pod.UID })
}
