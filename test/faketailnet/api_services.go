// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package faketailnet

import (
	"cmp"
	"fmt"
)

type hostBody struct {
	StableNodeID  string `json:"stableNodeID"`
	ApprovalLevel string `json:"approvalLevel"`
	Configured    string `json:"configured"`
}

func (t *Tailnet) apiListServices(call) (any, error) {
	return map[string][]Service{"vipServices": t.listServices()}, nil
}

func (t *Tailnet) apiGetService(c call) (any, error) {
	s, ok := t.services[c.PathValue("name")]
	if !ok {
		return nil, fmt.Errorf("service %q %w", c.PathValue("name"), ErrNotFound)
	}
	return s.snapshot(), nil
}

func (t *Tailnet) apiPutService(c call) (any, error) {
	var s Service
	if err := c.decode(&s); err != nil {
		return nil, err
	}
	s.Name = cmp.Or(s.Name, c.PathValue("name"))
	return t.putService(c.grant, c.PathValue("name"), s)
}

func (t *Tailnet) apiDeleteService(c call) (any, error) {
	return nil, t.deleteService(c.PathValue("name"))
}

func (t *Tailnet) apiListServiceHosts(c call) (any, error) {
	if _, err := t.apiGetService(c); err != nil {
		return nil, err
	}
	name := c.PathValue("name")
	hosts := []hostBody{}
	for _, d := range t.listDevices() {
		if !d.Hosts(name) {
			continue
		}
		host := hostBody{StableNodeID: d.ID, ApprovalLevel: "approved:auto", Configured: "not-configured"}
		if contains(d.ConfiguredServices, name) {
			host.Configured = "ready"
		}
		hosts = append(hosts, host)
	}
	return map[string][]hostBody{"hosts": hosts}, nil
}
