// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tailnet

import (
	"context"
	"strings"
	"time"
)

// DeviceIsValid reports whether the device with a stable node ID exists and has not expired.
func (c *Client) DeviceIsValid(ctx context.Context, id string) (bool, error) {
	device, err := c.api.Devices().Get(ctx, id)
	if err != nil {
		return false, c.explain(ignoreNotFound(err), scopeDevices, "look up device "+id)
	}
	return device.KeyExpiryDisabled || device.Expires.IsZero() || device.Expires.After(time.Now()), nil
}

// Retag replaces a device's tags, unless it is gone.
func (c *Client) Retag(ctx context.Context, id string, tags []string) error {
	err := ignoreNotFound(c.api.Devices().SetTags(ctx, id, tags))
	return c.explain(err, scopeDevices, "tag device "+id+" with "+strings.Join(tags, ", "))
}

// DeleteDevice removes a device from the tailnet, unless it is already gone.
func (c *Client) DeleteDevice(ctx context.Context, id string) error {
	return c.explain(ignoreNotFound(c.api.Devices().Delete(ctx, id)), scopeDevices, "delete device "+id)
}

// DeleteMachine removes the device with a public machine key, if there is one.
func (c *Client) DeleteMachine(ctx context.Context, machineKey string) error {
	devices, err := c.api.Devices().List(ctx)
	if err != nil {
		return c.explain(err, scopeDevices, "list devices")
	}
	for _, device := range devices {
		if device.MachineKey == machineKey {
			return c.DeleteDevice(ctx, device.NodeID)
		}
	}
	return nil
}
