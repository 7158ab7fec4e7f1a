// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package owned writes the objects that the operator generates. It never changes an object that belongs to someone
// else, and it turns the API server's refusals into verdicts.
package owned

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
)

// FieldOwner is the field manager of the operator's writes.
const FieldOwner = "tailnet-operator"

// Client adds the operator's own rules for writing to kube.Client.
type Client struct{ kube.Client }

// NewClient returns the Client of a manager.
func NewClient(mgr manager.Manager) Client { return Client{kube.NewClient(mgr, FieldOwner)} }

// Uncached returns a Client that does all its reads and writes through c.
func Uncached(c client.Client) Client { return Client{kube.Client{Client: c, Live: c}} }
