// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// CheckGroup returns what is wrong with the spec of a ProxyGroup.
func CheckGroup(spec *proxyv1alpha1.ProxyGroupSpec) Findings {
	var r reader
	if spec.Type == proxyv1alpha1.ProxyGroupKubeAPIServer {
		r.Errors = append(r.Errors, field.Invalid(specPath.Child("type"), spec.Type,
			"tailnet-operator has no API server proxy; the types are ingress and egress"))
	} else if spec.KubeAPIServer != nil {
		r.warn(specPath.Child("kubeAPIServer"), "has no effect on a group of type %s", spec.Type)
	}
	if spec.Tailnet != "" {
		r.Errors = append(r.Errors, field.Forbidden(specPath.Child("tailnet"), "this version serves only the operator's own tailnet; remove it"))
	}
	r.checkName(spec.ProxyClass, "ProxyClass", specPath.Child("proxyClass"))
	return r.Findings
}

// checkName checks an optional reference to a cluster-scoped object.
func (r *reader) checkName(name, kind string, path *field.Path) {
	if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
		r.Errors = append(r.Errors, field.Invalid(path, name, "must be the name of a "+kind+", in lower case and with no spaces"))
	}
}

// Replicas returns the size that a group asks for.
func Replicas(group *proxyv1alpha1.ProxyGroup) int32 {
	return ptr.Deref(group.Spec.Replicas, proxyv1alpha1.DefaultGroupReplicas)
}

// ReplicaHostname returns the hostname of one replica of a group.
func ReplicaHostname(group *proxyv1alpha1.ProxyGroup, ordinal int32) string {
	return names.Hostname(fmt.Sprintf("%s-%d", cmp.Or(group.Spec.HostnamePrefix, group.Name), ordinal))
}

// CheckCarrier returns a verdict unless group, which is nil if there is none called name, can carry a type of traffic.
func CheckCarrier(name string, group *proxyv1alpha1.ProxyGroup, needed proxyv1alpha1.ProxyGroupType) error {
	switch {
	case group == nil:
		return verdict.Stall(meta.ReasonProxyGroupNotFound, "ProxyGroup %q does not exist; create it with type %s, or choose another", name, needed)
	case !group.DeletionTimestamp.IsZero():
		return verdict.Stall(meta.ReasonProxyGroupNotFound, "ProxyGroup %q is being deleted; choose another", name)
	case group.Spec.Type != needed:
		return verdict.Stall(meta.ReasonProxyGroupInvalid, "ProxyGroup %q has type %s; choose one of type %s", name, group.Spec.Type, needed)
	}
	return nil
}

// Tags returns the tags of a spec as the tailnet spells them.
func Tags(tags []proxyv1alpha1.Tag) []string {
	var plain []string
	for _, tag := range tags {
		if lower := strings.ToLower(string(tag)); !slices.Contains(plain, lower) {
			plain = append(plain, lower)
		}
	}
	return plain
}
