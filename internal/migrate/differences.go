// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package migrate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/routing"
)

// This file finds where the two operators read one manifest differently.

func checkHostname(one *subject, plan *Plan) {
	asked := theirHostname(one.object)
	has := asked
	for _, secret := range only[*corev1.Secret](one.children) {
		has = cmp.Or(proxyconfig.ParseReport(secret.Data).Hostname(), has)
	}
	if ours := one.hostname(0); ours != "" && ours != asked && ours != has {
		plan.block("tailnet-operator would rename %s from %q to %q; annotate it with %s=%[2]s", one.owner.Describe(), has, ours, intent.KeyHostname)
	}
}

// theirHostname returns the hostname that the old operator gives an Ingress or a Service. Unlike ours, it ignores an
// Ingress's annotation and rules.
func theirHostname(parent client.Object) string {
	hostname := parent.GetNamespace() + "-" + parent.GetName()
	ing, isIngress := parent.(*networkingv1.Ingress)
	switch {
	case !isIngress:
		hostname = cmp.Or(parent.GetAnnotations()[string(intent.KeyHostname)], hostname)
	case len(ing.Spec.TLS) > 0 && len(ing.Spec.TLS[0].Hosts) > 0:
		hostname, _, _ = strings.Cut(ing.Spec.TLS[0].Hosts[0], ".")
	default:
		hostname += "-ingress"
	}
	return strings.ToLower(hostname)
}

// checkReplicaNames notes renamed devices of a Connector with no hostname prefix. Under the old operator all of its
// replicas ask for the same hostname, and under ours each asks for its own.
func checkReplicaNames(one *subject, set *appsv1.StatefulSet, plan *Plan) {
	for _, secret := range only[*corev1.Secret](one.children) {
		ordinal, err := strconv.ParseInt(strings.TrimPrefix(secret.Name, set.Name+"-"), 10, 32)
		if err != nil {
			continue
		}
		asked, _ := proxyconfig.ParseDaemon(secret.Data[singleConfigFile])
		if has, ours := proxyconfig.ParseReport(secret.Data).Hostname(), one.hostname(int32(ordinal)); has != "" && ours != has && ours != asked.Hostname {
			plan.note("the device %q of %s will be renamed to %q", has, one.owner.Describe(), ours)
		}
	}
}

func (s *survey) checkIngress(ing *networkingv1.Ingress, plan *Plan) {
	name := s.client.Describe(ing)
	want, _ := intent.ParseIngress(ing, s.theirIntent())
	if want.Funnel {
		checkSwitch(ing, name, intent.KeyFunnel, "open it to the internet", plan)
	}
	backends := routing.Backends{Namespace: ing.Namespace, Services: s.services[ing.Namespace]}
	for _, route := range want.Routes {
		if route.Exact {
			plan.note("%s will no longer send what is below the Exact path %q to its backend; to keep that, make it a Prefix", name, route.Path)
		}
		target, port := backends.Target(route.Backend), route.Backend.Port
		if theirTLS := target.Port == 443 || port == intstr.FromString("https"); target.Host != "" && target.TLS != theirTLS {
			protocol := map[bool]string{true: "https", false: "http"}[theirTLS]
			plan.block("tailnet-operator would no longer speak %s to port %s of Service %q, a backend of %s; set that port's appProtocol to %[1]s",
				protocol, port.String(), route.Backend.Service, name)
		}
	}
}

// checkExposure finds Services that the old operator ignored, and that ours would expose.
func (s *survey) checkExposure(plan *Plan) {
	for _, namespace := range slices.Sorted(maps.Keys(s.services)) {
		for _, name := range slices.Sorted(maps.Keys(s.services[namespace])) {
			svc := s.services[namespace][name]
			if want, findings := intent.ParseService(svc, s.theirIntent()); want.Direction == intent.Expose && !want.LoadBalancer && findings.Err() == nil {
				checkSwitch(svc, s.client.Describe(svc), intent.KeyExpose, "put it on the tailnet", plan)
			}
		}
	}
}

// checkSwitch checks a boolean annotation that we read as true. The old operator accepts only the spelling "true".
func checkSwitch(obj client.Object, name string, key intent.Key, effect string, plan *Plan) {
	if value := obj.GetAnnotations()[string(key)]; value != "true" {
		plan.block(`%s has %s=%q, which the old operator ignores, and for which tailnet-operator would %s; make it "true" or remove it`, name, key, value, effect)
	}
}
