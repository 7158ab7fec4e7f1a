// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package control

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"

	"tailscale.com/derp/derpserver"
	"tailscale.com/net/stunserver"
	"tailscale.com/tailcfg"
	"tailscale.com/types/key"
	"tailscale.com/types/logger"
)

const derpRegion = 900 // the first ID set aside for private regions

// relay is the tailnet's one DERP region: a DERP server and a STUN server.
type relay struct {
	derpMap  *tailcfg.DERPMap
	derp     *derpserver.Server
	https    *httptest.Server
	stopSTUN context.CancelFunc
}

func listenRelay(opts Options) (*relay, error) {
	ip := opts.Addr.Addr()
	listener, err := net.Listen("tcp", netip.AddrPortFrom(ip, opts.DERPPort).String())
	if err != nil {
		return nil, fmt.Errorf("listen for DERP: %w", err)
	}
	ctx, stopSTUN := context.WithCancel(context.Background())
	stun := stunserver.New(ctx)
	if err := stun.Listen(netip.AddrPortFrom(ip, opts.STUNPort).String()); err != nil {
		stopSTUN()
		return nil, errors.Join(fmt.Errorf("listen for STUN: %w", err), listener.Close())
	}
	go func() { _ = stun.Serve() }() // ends with ctx

	derp := derpserver.New(key.NewNode(), logger.Discard)
	mux := http.NewServeMux()
	mux.Handle("/derp", derpserver.Handler(derp))
	mux.HandleFunc("/derp/probe", derpserver.ProbeHandler)
	mux.HandleFunc("/derp/latency-check", derpserver.ProbeHandler)
	// httptest supplies a certificate, which clients are told not to verify.
	https := &httptest.Server{
		Listener: listener,
		Config:   &http.Server{Handler: mux, ErrorLog: logger.StdLogger(opts.Logf)},
	}
	https.StartTLS()

	derpNode := &tailcfg.DERPNode{
		Name: "fake", RegionID: derpRegion, HostName: ip.String(), InsecureForTests: true,
		IPv4: ip.String(), IPv6: "none",
		DERPPort: listener.Addr().(*net.TCPAddr).Port,
		STUNPort: stun.LocalAddr().(*net.UDPAddr).Port,
	}
	if ip.Is6() {
		derpNode.IPv4, derpNode.IPv6 = derpNode.IPv6, derpNode.IPv4
	}
	derpMap := &tailcfg.DERPMap{OmitDefaultRegions: true, Regions: map[int]*tailcfg.DERPRegion{
		derpRegion: {RegionID: derpRegion, RegionCode: derpNode.Name, Nodes: []*tailcfg.DERPNode{derpNode}},
	}}
	return &relay{derpMap: derpMap, derp: derp, https: https, stopSTUN: stopSTUN}, nil
}

func (r *relay) close() error {
	r.stopSTUN()
	r.https.Close()
	return r.derp.Close()
}
