// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tailnet

import (
	"context"
	"strings"
	"time"

	"tailscale.com/client/tailscale/v2"
)

// DeviceIsValid reports whether the device with a stable node ID exists and has not expired.
func (c *Client) DeviceIsValid(ctx context.Context, id string) (bool, error) {
	device, err := c.api.Devices().Get(ctx, id)
	if err != nil {
		return false, c.explain(ignoreNotFound(err), scopeDevices, "look up device "+id)
	}
	return !expired(device), nil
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

// Device is a device as the admin API lists it.
type Device struct {
	ID string
	// Hostname and Domain are the two parts of its MagicDNS name.
	Hostname, Domain string
	Tags             []string
	Created          time.Time
	Expired          bool
	// OfflineSince is zero while it is online, or if that is not known.
	OfflineSince time.Time
}

// Devices lists the tailnet's own devices, and not those that are shared with it.
func (c *Client) Devices(ctx context.Context) ([]Device, error) {
	listed, err := c.api.Devices().List(ctx)
	if err != nil {
		return nil, c.explain(err, scopeDevices, "list devices")
	}
	var devices []Device
	for _, d := range listed {
		device := Device{ID: d.NodeID, Tags: d.Tags, Created: d.Created.Time, Expired: expired(&d)}
		device.Hostname, device.Domain, _ = strings.Cut(strings.TrimSuffix(d.Name, "."), ".")
		if !d.ConnectedToControl && d.LastSeen != nil {
			device.OfflineSince = d.LastSeen.Time
		}
		if !d.IsExternal {
			devices = append(devices, device)
		}
	}
	return devices, nil
}

func expired(device *tailscale.Device) bool {
	return !device.KeyExpiryDisabled && !device.Expires.IsZero() && device.Expires.Before(time.Now())
}

// ResetName has the control plane name a device afresh, after the hostname that it asks for.
func (c *Client) ResetName(ctx context.Context, id string) error {
	return c.explain(ignoreNotFound(c.api.Devices().SetName(ctx, id, "")), scopeDevices, "rename device "+id)
}
