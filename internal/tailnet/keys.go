// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tailnet

import (
	"context"
	"strings"
	"time"

	"tailscale.com/client/tailscale/v2"
)

// KeyLifetime is how long an unused auth key stays valid.
const KeyLifetime = time.Hour

// Key is an auth key. The admin API returns its Secret only when the key is created.
type Key struct {
	ID     string
	Secret string
}

// MintKey creates a single-use, pre-authorised auth key for a device with tags. UsableKeys later returns the
// description.
func (c *Client) MintKey(ctx context.Context, description string, tags []string) (Key, error) {
	request := tailscale.CreateKeyRequest{Description: description, ExpirySeconds: int64(KeyLifetime.Seconds())}
	request.Capabilities.Devices.Create.Preauthorized = true
	request.Capabilities.Devices.Create.Tags = tags
	key, err := c.api.Keys().CreateAuthKey(ctx, request)
	if err != nil {
		return Key{}, c.explain(err, scopeKeys, "create an auth key for "+strings.Join(tags, ", "))
	}
	return Key{ID: key.ID, Secret: key.Key}, nil
}

// RevokeKey revokes an auth key. It succeeds if the key no longer exists.
func (c *Client) RevokeKey(ctx context.Context, id string) error {
	return c.explain(ignoreNotFound(c.api.Keys().Delete(ctx, id)), scopeKeys, "revoke an auth key")
}

// UsableKeys returns the description of each auth key that is still valid, by key ID.
func (c *Client) UsableKeys(ctx context.Context) (map[string]string, error) {
	keys, err := c.api.Keys().List(ctx, true)
	if err != nil {
		return nil, c.explain(err, scopeKeys, "list auth keys")
	}
	usable := map[string]string{}
	for _, key := range keys {
		if !key.Invalid {
			usable[key.ID] = key.Description
		}
	}
	return usable, nil
}
