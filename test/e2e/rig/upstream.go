// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package rig

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
)

// UpstreamGroup returns the YAML of a two-replica ProxyGroup that is named after the namespace, in the API group that
// Tailscale's own operator serves too. groupType is "ingress" or "egress".
func UpstreamGroup(groupType string) string {
	return fmt.Sprintf(`
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: $NS}
spec: {type: %s, replicas: 2}`, groupType)
}

// UpstreamIngress is like GroupIngress, in a form that both operators accept.
func UpstreamIngress(name string, httpEndpoint bool) string {
	annotations := "tailscale.com/proxy-group: $NS"
	if httpEndpoint {
		annotations += ", tailscale.com/http-endpoint: enabled"
	}
	return fmt.Sprintf(`
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: %[1]s
  annotations: {%[2]s}
spec:
  ingressClassName: tailscale
  tls: [{hosts: [$NS-%[1]s]}]
  defaultBackend: {service: {name: web, port: {name: http}}}`, name, annotations)
}

// UpstreamGroupReady fails unless the group of UpstreamGroup and its Pods are ready, under either operator.
func (n *Namespace) UpstreamGroupReady(ctx context.Context) error {
	ready, err := n.rig.Condition(ctx, n.Group(), &compatv1alpha1.ProxyGroup{}, "ProxyGroupReady")
	if err != nil {
		return err
	}
	if ready.Status != metav1.ConditionTrue {
		return fmt.Errorf("ProxyGroup %s is not ready: %s: %s", n.Name, ready.Reason, ready.Message)
	}
	pods, err := n.rig.ProxyPods(ctx, n.Group())
	if err != nil {
		return err
	}
	if pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !PodReady(&pod) }); len(pods) != 2 {
		return fmt.Errorf("ProxyGroup %s has %d ready Pods, not 2", n.Name, len(pods))
	}
	return nil
}

// PodReady reports whether a Pod is ready.
func PodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
