// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package gateway connects the translator of Gateway API to the cluster. One writer translates, stores the route table of
// each ProxyGroup and posts the statuses, and a reporter for each kind puts those on its objects.
package gateway

import (
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/uninstallrequest"
)

// The rights to Gateway API's own kinds, and to what they refer to, are in config/components/gateway-api.
// +kubebuilder:rbac:groups=ha-ingress.tailscale.com,resources=accesspolicies,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=ha-ingress.tailscale.com,resources=accesspolicies/status,verbs=patch

// Controllers is what the controllers of this package share.
type Controllers struct {
	Client    owned.Client
	Fleets    *fleet.Engine
	Intent    intent.Options
	Uninstall uninstallrequest.Watcher
}

// SetupWithManager registers the controllers. Without Intent.GatewayAPI, routers start with nothing to serve, and each
// AccessPolicy says that it is not enforced.
func (c *Controllers) SetupWithManager(mgr ctrl.Manager) error {
	if err := (&accessReconciler{c}).setup(mgr); err != nil {
		return err
	}
	statuses := newBoard()
	if !c.Intent.GatewayAPI {
		policies := &reporter{Controllers: c, input: accessPolicies(mgr), board: statuses, show: showPolicy, fixed: gateway.WithoutGatewayAPI}
		return policies.setup(mgr)
	}

	inputs, err := newInputs(mgr)
	if err != nil {
		return err
	}
	errs := []error{
		newWriter(c, inputs, statuses).setup(mgr),
		(&gatewayReconciler{Controllers: c, inputs: inputs, board: statuses}).setup(mgr),
	}
	for kind, show := range shows {
		errs = append(errs, (&reporter{Controllers: c, input: inputs[kind], board: statuses, show: show}).setup(mgr))
	}
	return errors.Join(errs...)
}
