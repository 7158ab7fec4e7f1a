// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package validation

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// CheckGroup returns what is wrong with the ProxyGroup that has a name and a spec.
func CheckGroup(name string, spec *proxyv1alpha1.ProxyGroupSpec) intent.Findings {
	var c checker
	var apiServer intent.APIServer
	if spec.Type == proxyv1alpha1.ProxyGroupKubeAPIServer {
		apiServer, c.Findings = intent.ParseAPIServer(name, spec)
	} else if spec.KubeAPIServer != nil {
		c.Warn(specPath.Child("kubeAPIServer"), "has no effect on a group of type %s", spec.Type)
	}
	if spec.Router != nil && spec.Type != proxyv1alpha1.ProxyGroupIngress {
		c.Warn(specPath.Child("router"), "has no effect on a group of type %s", spec.Type)
	}
	if formats := []proxyv1alpha1.AccessLog{proxyv1alpha1.AccessLogJSON, proxyv1alpha1.AccessLogOff}; spec.Router != nil &&
		spec.Router.AccessLog != "" && !slices.Contains(formats, spec.Router.AccessLog) {
		c.Errors = append(c.Errors, field.NotSupported(specPath.Child("router", "accessLog"), spec.Router.AccessLog, formats))
	}
	if !apiServer.Impersonates {
		c.checkAccountName(workload.GroupOwner(name).FleetName(), namePath)
	}
	c.CheckName(spec.Tailnet, "Tailnet", specPath.Child("tailnet"))
	c.CheckName(spec.ProxyClass, "ProxyClass", specPath.Child("proxyClass"))
	c.CheckTags(spec.Tags, specPath.Child("tags"))
	return c.Findings
}

var namePath = field.NewPath("metadata", "name")

// checkAccountName checks the name of a ServiceAccount that the operator would create for a fleet.
func (c *checker) checkAccountName(name string, path *field.Path) {
	if name == proxyv1alpha1.ImpersonatorAccount {
		c.Errors = append(c.Errors, field.Invalid(path, name,
			"is the name of the ServiceAccount that may impersonate users, which only a kube-apiserver ProxyGroup in auth mode may run as; choose another"))
	}
}

// CheckGroupRef checks a reference to the ProxyGroup called name, which must have the type needed. group is nil if it does
// not exist. The error is a verdict.
func CheckGroupRef(name string, group *proxyv1alpha1.ProxyGroup, needed proxyv1alpha1.ProxyGroupType) error {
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

// CheckRouterRef is CheckGroupRef for an object that needs the router.
func CheckRouterRef(name string, group *proxyv1alpha1.ProxyGroup) error {
	err := CheckGroupRef(name, group, proxyv1alpha1.ProxyGroupIngress)
	if err == nil && group.Spec.Router == nil {
		return verdict.Stall(meta.ReasonProxyGroupInvalid, "ProxyGroup %q runs no router; add `router: {}` to its spec, or choose another", name)
	}
	return err
}
