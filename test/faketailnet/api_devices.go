// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package faketailnet

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"
)

type routesBody struct {
	Advertised []string `json:"advertisedRoutes"`
	Enabled    []string `json:"enabledRoutes"`
}

type deviceBody struct {
	ID                 string    `json:"id"`
	NodeID             string    `json:"nodeId"`
	MachineKey         string    `json:"machineKey"`
	Name               string    `json:"name"`
	Hostname           string    `json:"hostname"`
	Addresses          []string  `json:"addresses"`
	Tags               []string  `json:"tags,omitempty"`
	OS                 string    `json:"os"`
	Authorized         bool      `json:"authorized"`
	KeyExpiryDisabled  bool      `json:"keyExpiryDisabled"`
	IsEphemeral        bool      `json:"isEphemeral"`
	ConnectedToControl bool      `json:"connectedToControl"`
	Created            time.Time `json:"created"`
	Expires            time.Time `json:"expires"`
	LastSeen           time.Time `json:"lastSeen,omitzero"`
	*routesBody
}

func newRoutesBody(d *Device) *routesBody {
	return &routesBody{Advertised: stringsOf(d.AdvertisedRoutes), Enabled: stringsOf(d.EnabledRoutes)}
}

func newDeviceBody(c call, d *Device) deviceBody {
	body := deviceBody{
		ID: fmt.Sprint(d.Serial), NodeID: d.ID, MachineKey: d.MachineKey.String(), Name: d.FQDN, Hostname: d.Hostname,
		Addresses: stringsOf(d.Addresses), Tags: slices.Clone(d.Tags), OS: "linux",
		Authorized: true, KeyExpiryDisabled: true, IsEphemeral: d.Ephemeral, ConnectedToControl: d.Online,
		Created: apiTime(d.Created),
	}
	if d.Expired {
		body.KeyExpiryDisabled, body.Expires = false, body.Created
	}
	if !d.Online {
		body.LastSeen = apiTime(d.LastSeen)
	}
	if c.URL.Query().Get("fields") == "all" {
		body.routesBody = newRoutesBody(d)
	}
	return body
}

// deviceFilters gives the values of each field that a list can be filtered by.
var deviceFilters = map[string]func(*Device) []string{
	"id":                 func(d *Device) []string { return []string{fmt.Sprint(d.Serial)} },
	"nodeId":             func(d *Device) []string { return []string{d.ID} },
	"name":               func(d *Device) []string { return []string{d.FQDN} },
	"hostname":           func(d *Device) []string { return []string{d.Hostname} },
	"addresses":          func(d *Device) []string { return stringsOf(d.Addresses) },
	"tags":               func(d *Device) []string { return d.Tags },
	"isEphemeral":        func(d *Device) []string { return []string{strconv.FormatBool(d.Ephemeral)} },
	"connectedToControl": func(d *Device) []string { return []string{strconv.FormatBool(d.Online)} },
}

// apiListDevices returns the devices that match every value of every filter.
func (t *Tailnet) apiListDevices(c call) (any, error) {
	devices := t.listDevices()
	filters := c.URL.Query()
	filters.Del("fields")
	for field, wanted := range filters {
		valuesOf, ok := deviceFilters[field]
		if !ok {
			return nil, invalid("cannot filter by %q", field)
		}
		for _, value := range wanted {
			devices = slices.DeleteFunc(devices, func(d Device) bool { return !slices.Contains(valuesOf(&d), value) })
		}
	}
	bodies := make([]deviceBody, len(devices))
	for i := range devices {
		bodies[i] = newDeviceBody(c, &devices[i])
	}
	return map[string][]deviceBody{"devices": bodies}, nil
}

// onDevice finds the device in the path, by either of its IDs.
func (t *Tailnet) onDevice(handle func(call, *Device) (any, error)) func(call) (any, error) {
	return func(c call) (any, error) {
		id := c.PathValue("id")
		if d, ok := t.devices[id]; ok {
			return handle(c, d)
		}
		for _, d := range t.devices {
			if fmt.Sprint(d.Serial) == id {
				return handle(c, d)
			}
		}
		return nil, fmt.Errorf("device %q %w", id, ErrNotFound)
	}
}

func apiGetDevice(c call, d *Device) (any, error) { return newDeviceBody(c, d), nil }

func (t *Tailnet) apiDeleteDevice(_ call, d *Device) (any, error) {
	t.removeDevice(d)
	return nil, nil
}

func (t *Tailnet) apiSetDeviceTags(c call, d *Device) (any, error) {
	var request struct {
		Tags []string `json:"tags"`
	}
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	if len(request.Tags) == 0 && len(d.Tags) > 0 {
		return nil, invalid("tagged nodes cannot be untagged without reauth")
	}
	if err := c.checkTags(request.Tags); err != nil {
		return nil, err
	}
	d.Tags = request.Tags
	t.notify()
	return nil, nil
}

// apiSetDeviceName takes a label or an FQDN. An empty name makes the device
// follow its hostname again.
func (t *Tailnet) apiSetDeviceName(c call, d *Device) (any, error) {
	var request struct {
		Name string `json:"name"`
	}
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	name := t.label(request.Name)
	switch {
	case name == "":
		t.nameAfterHostname(d)
	case !labelPattern.MatchString(name):
		return nil, invalid("name %q is not a DNS label", request.Name)
	case t.nameTaken(name, d):
		return nil, fmt.Errorf("%w: %q", ErrNameTaken, name)
	default:
		t.rename(d, name)
	}
	d.named = name != ""
	t.notify()
	return nil, nil
}

func apiGetDeviceRoutes(_ call, d *Device) (any, error) { return newRoutesBody(d), nil }

func (t *Tailnet) apiSetDeviceRoutes(c call, d *Device) (any, error) {
	var request struct {
		Routes []netip.Prefix `json:"routes"`
	}
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	for _, route := range request.Routes {
		if !route.IsValid() || route != route.Masked() {
			return nil, invalid("route %s is not a network prefix", route)
		}
	}
	d.EnabledRoutes = request.Routes
	t.notify()
	return newRoutesBody(d), nil
}
