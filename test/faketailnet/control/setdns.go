// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package control

import (
	"net/http"
	"slices"
	"strings"

	"tailscale.com/tailcfg"
)

// serveSetDNS accepts an ACME challenge for one of the node's cert domains.
// The record is not kept: the test CA never looks it up, so it is this check
// that keeps a node from getting a certificate for another's name.
func (m machine) serveSetDNS(w http.ResponseWriter, _ *http.Request, req *tailcfg.SetDNSRequest) {
	m.mu.Lock()
	_, device, err := m.find(req.NodeKey)
	m.mu.Unlock()
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	domain, isChallenge := strings.CutPrefix(req.Name, "_acme-challenge.")
	if !isChallenge || req.Type != "TXT" || !slices.Contains(m.tailnet.CertDomains(device.ID), domain) {
		http.Error(w, "not a challenge for one of the node's cert domains", http.StatusForbidden)
		return
	}
	writeJSON(w, tailcfg.SetDNSResponse{})
}
