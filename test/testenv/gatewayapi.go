// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package testenv

import (
	"context"
	"errors"
	"strings"

	"github.com/tailnet-operator/tailnet-operator/test/gatewayapi"
)

const gatewayRights = "config/components/gateway-api/access/rbac.yaml"

// InstallGatewayCRDs applies the standard CRDs of Gateway API.
func (e *Env) InstallGatewayCRDs(ctx context.Context) error {
	files, err := gatewayapi.Standard.CRDs(ctx, ".")
	if err != nil {
		return err
	}
	if _, _, err := e.Kubectl("", "apply", "--server-side", "-f", strings.Join(files, ",")); err != nil {
		return err
	}
	return e.awaitCustomKinds(ctx)
}

// InstallGatewayAPI applies those CRDs, and the rights that a manager with --gateway-api needs.
func (e *Env) InstallGatewayAPI(ctx context.Context) error {
	_, _, err := e.Kubectl("", "apply", "--server-side", "-f", gatewayRights)
	return errors.Join(err, e.InstallGatewayCRDs(ctx))
}

// RemoveGatewayAPI undoes InstallGatewayAPI.
func (e *Env) RemoveGatewayAPI(ctx context.Context) error {
	files, err := gatewayapi.Standard.CRDs(ctx, ".")
	if err == nil {
		_, _, err = e.Kubectl("", "delete", "-f", strings.Join(append(files, gatewayRights), ","))
	}
	return err
}
