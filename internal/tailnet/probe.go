// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tailnet

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

// These find out whether the credentials may write, and leave the tailnet as it was.

// ProbeDevices fails unless devices may be listed and deleted.
func (c *Client) ProbeDevices(ctx context.Context) error {
	if _, err := c.Devices(ctx); err != nil {
		return err
	}
	return c.explain(onlyDenial(c.api.Devices().Delete(ctx, nobody())), scopeDevices, "delete devices")
}

// ProbeServices fails unless Tailscale Services may be listed and deleted.
func (c *Client) ProbeServices(ctx context.Context) error {
	if _, err := c.Services(ctx); err != nil {
		return err
	}
	name := proxyconfig.ServiceNamed(nobody())
	return c.explain(onlyDenial(c.api.Services().Delete(ctx, string(name))), scopeServices, "delete Tailscale Services")
}

// ProbeTags fails unless a device could get tags. It mints a key, which it shows to nobody and revokes at once.
func (c *Client) ProbeTags(ctx context.Context, tags []string) error {
	key, err := c.MintKey(ctx, "kubectl tailnet doctor", tags)
	if err != nil {
		return err
	}
	return c.RevokeKey(context.WithoutCancel(ctx), key.ID)
}

// onlyDenial drops any other complaint, which is about the name that was made up.
func onlyDenial(err error) error {
	if hasStatus(err, http.StatusUnauthorized, http.StatusForbidden) {
		return err
	}
	return nil
}

// nobody returns a name that nothing has.
func nobody() string { return "n" + strings.ToLower(rand.Text()) }
