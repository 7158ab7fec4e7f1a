// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package owned writes the objects that the operator generates. It never changes an object that belongs to someone
// else, and it turns the API server's refusals into verdicts.
package owned

import (
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
)

// FieldOwner is the field manager of the operator's writes.
const FieldOwner = "tailnet-operator"

// Client adds the operator's own rules for writing to kube.Client.
type Client struct {
	kube.Client

	// settled has, by UID, the last comparison that found that an object needs no apply. That saves making it again, and
	// reading a mutated object live.
	settled *cache.Expiring
}

// NewClient returns the Client of a manager.
func NewClient(mgr manager.Manager) Client {
	return Client{Client: kube.NewClient(mgr, FieldOwner), settled: cache.NewExpiring()}
}

// Uncached returns a Client that does all its reads and writes through c.
func Uncached(c client.Client) Client {
	return Client{Client: kube.Client{Client: c, Live: c}, settled: cache.NewExpiring()}
}
