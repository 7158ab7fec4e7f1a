// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyclass

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

var networkingPath = specPath.Child("networking")

// NetworkingOf returns the networking settings of a class, which are empty if it has none.
func NetworkingOf(spec *proxyv1alpha1.ProxyClassSpec) proxyv1alpha1.Networking {
	if spec.Networking == nil {
		return proxyv1alpha1.Networking{}
	}
	return *spec.Networking
}

// ParseMode parses a networking mode in any letter case. It may be empty.
func ParseMode(text string) (proxyv1alpha1.NetworkingMode, error) {
	for _, mode := range []proxyv1alpha1.NetworkingMode{
		"", proxyv1alpha1.NetworkingPrivileged, proxyv1alpha1.NetworkingCapabilities, proxyv1alpha1.NetworkingUserspace,
	} {
		if strings.EqualFold(strings.TrimSpace(text), string(mode)) {
			return mode, nil
		}
	}
	return "", errors.New("must be Privileged, Capabilities or Userspace")
}

// NeedsKernel returns the verdict for a proxy in Userspace mode that is asked to carry traffic
// which needs kernel networking.
func NeedsKernel(traffic string) verdict.Verdict {
	return verdict.Stall(meta.ReasonNeedsKernel, "kernel networking is needed for %s, but the proxy's networking mode is Userspace; "+
		"use a ProxyClass whose spec.networking.mode is Capabilities or Privileged", traffic)
}

func validateNetworking(networking proxyv1alpha1.Networking) field.ErrorList {
	name := string(networking.TunResource)
	if name == "" || (strings.Contains(name, "/") && len(validation.IsQualifiedName(name)) == 0) {
		return nil
	}
	return field.ErrorList{field.Invalid(networkingPath.Child("tunResource"), name, "must be a device plugin's resource, such as example.com/tun")}
}

func (w *warner) networking(spec *proxyv1alpha1.ProxyClassSpec) {
	networking := NetworkingOf(spec)
	if networking.TunResource != "" && networking.Mode != proxyv1alpha1.NetworkingCapabilities {
		w.at(networkingPath.Child("tunResource"), "has no effect unless the mode is Capabilities")
	}
	userspace := networking.Mode == proxyv1alpha1.NetworkingUserspace
	if userspace && networking.Forwarding != "" {
		w.at(networkingPath.Child("forwarding"), "has no effect: a proxy in userspace forwards no packets")
	}
	if PodOf(spec).TailscaleInitContainer != nil && (userspace || networking.Forwarding == proxyv1alpha1.ForwardingPodSysctl) {
		w.at(initContainerPath, "has no effect: with this spec.networking, there is no init container")
	}
}
