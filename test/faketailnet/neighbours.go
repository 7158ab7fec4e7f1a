// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package faketailnet

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"tailscale.com/types/key"
)

// AddNeighbour serves another tailnet at this one's URL, as the hosted control plane does for all tailnets. A call's
// credentials decide which tailnet answers, so their clients need different IDs.
func (t *Tailnet) AddNeighbour(other *Tailnet) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.neighbours = append(t.neighbours, other)
}

// HomeOf returns the neighbour that has a device or an auth key, or else t.
func (t *Tailnet) HomeOf(deviceID, authKey string) *Tailnet {
	return t.neighbourThat(func(n *Tailnet) bool { return n.devices[deviceID] != nil || n.keys[keyID(authKey)] != nil })
}

// addressee returns the neighbour whose client or token a request has, or else t.
func (t *Tailnet) addressee(r *http.Request) *Tailnet {
	var form url.Values
	if strings.Contains(r.URL.Path, "/oauth/") {
		body, _ := io.ReadAll(io.LimitReader(r.Body, maxBody)) // The handler reports a truncated body.
		r.Body = io.NopCloser(bytes.NewReader(body))
		form, _ = url.ParseQuery(string(body))
	}
	return t.neighbourThat(func(n *Tailnet) bool {
		_, issued := n.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		return issued || n.clients[form.Get("client_id")] != nil
	})
}

func (t *Tailnet) neighbourThat(matches func(locked *Tailnet) bool) *Tailnet {
	t.mu.Lock()
	neighbours := slices.Clone(t.neighbours)
	t.mu.Unlock()
	for _, n := range neighbours {
		n.mu.Lock()
		found := matches(n)
		n.mu.Unlock()
		if found {
			return n
		}
	}
	return t
}

// ReassignID replaces a device with a user's device that has the same ID. A control plane with sequential IDs does
// that after its database is restored.
func (t *Tailnet) ReassignID(id, hostname string) (successor Device, err error) {
	err = t.updateDevice(id, func(d *Device) {
		t.removeDevice(d)
		d = t.addDevice(hostname, nil)
		delete(t.devices, d.ID)
		d.ID, d.MachineKey, t.devices[id] = id, key.NewMachine().Public(), d
		successor = d.snapshot()
	})
	return successor, err
}
