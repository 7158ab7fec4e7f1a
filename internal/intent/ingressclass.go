// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tailnet-operator/tailnet-operator/internal/fieldtable"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// IngressController is the spec.controller of the operator's IngressClass.
const IngressController = "tailscale.com/ts-ingress"

// CheckIngressClass returns the warnings about an IngressClass. It has none for one that is wholly another controller's.
func CheckIngressClass(class *networkingv1.IngressClass, opts Options) verdict.Warnings {
	var c Checker
	if gateway, leads := GatewayOf(class, opts); leads {
		if gateway.Namespace == "" {
			c.Warn(specPath.Child("parameters"), "names no namespace, so its Ingresses are not served; set scope to Namespace, and namespace to the Gateway's")
		}
		if !opts.GatewayAPI {
			c.Warn(specPath.Child("parameters"), "names a Gateway, but its Ingresses are not served: %s", NeedsGatewayAPI)
		}
		c.checkFields(fieldtable.Subject{Use: fieldtable.Class, Annotations: class.Annotations, Class: &networkingv1.IngressClassSpec{}})
		return c.Warnings
	}
	switch served, ours := class.Name == opts.IngressClass, class.Spec.Controller == IngressController; {
	case !served && !ours:
		return nil
	case !served:
		c.Warn(field.NewPath("metadata", "name"),
			"Ingresses of class %q are not served: the operator serves only %q; use that class, or change --ingress-class",
			class.Name, opts.IngressClass)
	case !ours:
		c.Warn(specPath.Child("controller"),
			"has no effect on this operator, which serves every Ingress of class %q; if %q does so too, rename the class or change --ingress-class",
			class.Name, class.Spec.Controller)
	}
	c.checkFields(fieldtable.Subject{Use: fieldtable.Class, Annotations: class.Annotations, Class: &class.Spec})
	return c.Warnings
}
