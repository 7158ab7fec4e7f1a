// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package control serves a [faketailnet.Tailnet] to stock Tailscale clients: the
// control protocol and the admin API on one port, with a DERP relay and STUN.
//
// A whole tailnet, certificates included, on one address:
//
//	tailnet := faketailnet.New(faketailnet.Options{StaticToken: "sandbox"})
//
//	server, err := control.Listen(tailnet, control.Options{Addr: netip.MustParseAddrPort("10.0.0.1:8080")})
//	...
//	defer server.Close()
//
//	ca, err := acme.Listen(acme.Options{Addr: netip.MustParseAddrPort("10.0.0.1:14000")})
//	...
//	defer ca.Close()
//
// Clients log in at server.URL() with a key from tailnet.MintKey. To get
// certificates they need ca.DirectoryURL() in TS_DEBUG_ACME_DIRECTORY_URL, and
// must trust ca.ListenerCA(); whoever calls them must trust ca.Root(). To keep
// them from calling anything else, set TS_NO_LOGS_NO_SUPPORT=true and
// TS_DISABLE_PORTMAPPER=true.
//
// Funnel is granted, so that serve configs that use it are accepted, but there
// is no public relay. Devices with no real client are nobody's peer.
package control
