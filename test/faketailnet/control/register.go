// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package control

import (
	"errors"
	"net/http"
	"net/netip"
	"time"

	"tailscale.com/tailcfg"
	"tailscale.com/types/key"

	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

var errNoNode = errors.New("node not found")

// node is the state of a device that only the control protocol uses. Its slices
// and its Hostinfo are replaced, never edited, so a copy may be read without
// the lock.
type node struct {
	deviceID  string
	authKey   string
	machine   key.MachinePublic
	key       key.NodePublic
	disco     key.DiscoPublic
	version   tailcfg.CapabilityVersion
	hostinfo  *tailcfg.Hostinfo
	endpoints []netip.AddrPort
	streams   int

	// The node's last answer about its Services: which request, and what hash.
	answered     uint64
	servicesHash string
}

func (m machine) serveRegister(w http.ResponseWriter, _ *http.Request, req *tailcfg.RegisterRequest) {
	if !req.Expiry.IsZero() && req.Expiry.Before(time.Now()) {
		m.logOut(req.NodeKey)
		writeJSON(w, tailcfg.RegisterResponse{NodeKeyExpired: true})
		return
	}
	device, err := m.logIn(req)
	if err != nil {
		m.logf("control: login refused: %v", err)
		writeJSON(w, tailcfg.RegisterResponse{Error: err.Error()})
		return
	}
	m.logf("control: %s logged in as %s", device.Name, device.ID)
	user := userOf(&device)
	writeJSON(w, tailcfg.RegisterResponse{
		User:              tailcfg.User{ID: user.ID, DisplayName: user.DisplayName},
		Login:             tailcfg.Login{ID: tailcfg.LoginID(user.ID), LoginName: user.LoginName},
		MachineAuthorized: true,
	})
}

func (m machine) logIn(req *tailcfg.RegisterRequest) (faketailnet.Device, error) {
	if req.Hostinfo == nil {
		return faketailnet.Device{}, errors.New("no Hostinfo")
	}
	var authKey string
	if req.Auth != nil {
		authKey = req.Auth.AuthKey
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if holder, ok := m.nodes[req.NodeKey]; ok && holder.machine != m.key {
		return faketailnet.Device{}, errors.New("the node key belongs to another machine")
	}
	n, device := m.returningNode(req, authKey)
	if n == nil {
		if authKey == "" {
			return device, errors.New("unknown node, and no auth key: there is no interactive login")
		}
		var err error
		if device, err = m.tailnet.Register(authKey, req.Hostinfo.Hostname, m.key); err != nil {
			return device, err
		}
		n = &node{deviceID: device.ID, authKey: authKey, machine: m.key, hostinfo: req.Hostinfo}
	}
	delete(m.nodes, n.key)
	n.key, n.version = req.NodeKey, req.Version
	m.nodes[n.key] = n
	m.markDirty()
	return device, nil
}

// returningNode finds the existing device of this machine. A client that
// restarts its login returns with a new node key and the auth key that it
// already used.
func (m machine) returningNode(req *tailcfg.RegisterRequest, authKey string) (*node, faketailnet.Device) {
	for _, n := range m.nodes {
		if n.machine != m.key || n.key != req.NodeKey && n.key != req.OldNodeKey && n.authKey != authKey {
			continue
		}
		if device, ok := m.tailnet.Device(n.deviceID); ok {
			return n, device
		}
	}
	return nil, faketailnet.Device{}
}

// logOut forgets a node. Its device stays, unless it is ephemeral.
func (m machine) logOut(nodeKey key.NodePublic) {
	m.mu.Lock()
	defer m.mu.Unlock()
	n, device, err := m.find(nodeKey)
	if err != nil {
		return
	}
	delete(m.nodes, nodeKey)
	if device.Ephemeral {
		_ = m.tailnet.DeleteDevice(n.deviceID) // fails only if the admin API has just deleted it
	}
	m.markDirty()
}

// find returns one of this machine's nodes, if its device still exists. The
// caller holds the lock.
func (m machine) find(nodeKey key.NodePublic) (*node, faketailnet.Device, error) {
	if n, ok := m.nodes[nodeKey]; ok && n.machine == m.key {
		if device, ok := m.tailnet.Device(n.deviceID); ok {
			return n, device, nil
		}
	}
	return nil, faketailnet.Device{}, errNoNode
}
