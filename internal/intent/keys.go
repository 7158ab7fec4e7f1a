// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package intent reads what an object asks of the operator. It parses the annotations, labels and spec of a Service or an
// Ingress into a typed value, errors and warnings, and it applies the defaults of the custom resources. The webhooks and
// the reconcilers call the same functions. It does no I/O.
package intent

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Key is an annotation that users put on an object.
type Key string

const keyPrefix = "tailscale.com/"

// KeyShareACMEAccount is the only annotation of a ProxyGroup.
const KeyShareACMEAccount Key = keyPrefix + "share-acme-account"

// The annotations of Services and Ingresses. KeyProxyClass may also be a label.
const (
	KeyExpose         Key = keyPrefix + "expose"
	KeyHostname       Key = keyPrefix + "hostname"
	KeyTags           Key = keyPrefix + "tags"
	KeyProxyClass     Key = keyPrefix + "proxy-class"
	KeyProxyGroup     Key = keyPrefix + "proxy-group"
	KeyTailnetFQDN    Key = keyPrefix + "tailnet-fqdn"
	KeyTailnetIP      Key = keyPrefix + "tailnet-ip"
	KeyTailnetIPOld   Key = keyPrefix + "ts-tailnet-target-ip"
	KeyFunnel         Key = keyPrefix + "funnel"
	KeyHTTPRedirect   Key = keyPrefix + "http-redirect"
	KeyHTTPEndpoint   Key = keyPrefix + "http-endpoint"
	KeyForwardCluster Key = keyPrefix + "experimental-forward-cluster-traffic-via-ingress"

	KeyAllowedNamespaces Key = keyPrefix + "allowed-namespaces"
)

var (
	proxyKeys   = []Key{KeyHostname, KeyTags, KeyProxyClass, KeyProxyGroup}
	serviceKeys = append([]Key{KeyExpose, KeyTailnetFQDN, KeyTailnetIP, KeyTailnetIPOld, KeyAllowedNamespaces}, proxyKeys...)
	ingressKeys = append([]Key{KeyFunnel, KeyHTTPRedirect, KeyHTTPEndpoint, KeyForwardCluster}, proxyKeys...)
	allKeys     = slices.Concat(serviceKeys, ingressKeys, []Key{KeyShareACMEAccount})
)

// Options are the operator's settings that decide which objects it serves.
type Options struct {
	IngressClass string
	// DefaultLoadBalancer claims LoadBalancer Services that have no class.
	DefaultLoadBalancer bool
	// SharedACMEAccount is the default of KeyShareACMEAccount.
	SharedACMEAccount bool
	// GatewayAPI is set if the operator has the rights to serve Gateways.
	GatewayAPI bool
}

// Mentions reports whether an object has an annotation or label that is, or was probably meant to be, one of the Keys.
func Mentions(obj metav1.Object) bool {
	return !isGenerated(obj) && (len(ourKeys(obj.GetAnnotations())) > 0 || len(ourKeys(obj.GetLabels())) > 0)
}

// GroupOf returns the ProxyGroup that an object's annotation names, if any.
func GroupOf(obj metav1.Object) string { return normalize(obj.GetAnnotations()[string(KeyProxyGroup)]) }

// isGenerated reports whether an operator made the object, in which case its keys are not requests.
func isGenerated(obj metav1.Object) bool {
	_, generated := obj.GetLabels()[keyPrefix+"managed"]
	return generated
}

// ourKeys returns the keys with the prefix tailscale.com/, or a misspelling of it such as tailscale.io/, sorted.
func ourKeys(metadata map[string]string) []Key {
	var keys []Key
	for key := range maps.Keys(metadata) {
		if strings.HasPrefix(key, "tailscale.") {
			keys = append(keys, Key(key))
		}
	}
	slices.Sort(keys)
	return keys
}

// nearest returns the valid key that is fewest edits from key.
func nearest(key Key, valid []Key) Key {
	distance := func(k Key) int { return levenshtein.ComputeDistance(strings.ToLower(string(key)), string(k)) }
	return slices.MinFunc(valid, func(a, b Key) int { return distance(a) - distance(b) })
}
