// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyclass

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
)

func lastPort(ports proxyv1alpha1.PortRange) int32 { return cmp.Or(ports.EndPort, ports.Port) }

// HasPort reports whether port is in one of ranges.
func HasPort(ranges []proxyv1alpha1.PortRange, port int32) bool {
	return slices.ContainsFunc(ranges, func(r proxyv1alpha1.PortRange) bool { return r.Port <= port && port <= lastPort(r) })
}

// Ports yields every port in ranges, in order. The ranges must be valid.
func Ports(ranges []proxyv1alpha1.PortRange) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for _, r := range ranges {
			for port := r.Port; port <= lastPort(r); port++ {
				if !yield(port) {
					return
				}
			}
		}
	}
}

func validateNodePorts(nodePort proxyv1alpha1.NodePortEndpoints) field.ErrorList {
	path := specPath.Child("staticEndpoints", "nodePort")
	errs := metavalidation.ValidateLabels(nodePort.Selector, path.Child("selector"))
	for i, r := range nodePort.Ports {
		at := path.Child("ports").Index(i)
		overlap := slices.IndexFunc(nodePort.Ports[:i], func(earlier proxyv1alpha1.PortRange) bool {
			return earlier.Port <= lastPort(r) && r.Port <= lastPort(earlier)
		})
		switch {
		case len(validation.IsValidPortNum(int(r.Port))) > 0:
			errs = append(errs, field.Invalid(at.Child("port"), r.Port, "must be a port in the cluster's NodePort range, usually 30000 to 32767"))
		case lastPort(r) < r.Port || len(validation.IsValidPortNum(int(lastPort(r)))) > 0:
			errs = append(errs, field.Invalid(at.Child("endPort"), r.EndPort, fmt.Sprintf("must be a port that is at least %d", r.Port)))
		case overlap >= 0:
			errs = append(errs, field.Invalid(at.Child("port"), r.Port, fmt.Sprintf("overlaps entry %d; list each port once", overlap)))
		}
	}
	return errs
}
