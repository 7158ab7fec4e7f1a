// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package images builds the sandbox's container images, and serves them as a mirror of every registry.
package images

import (
	"path"

	"github.com/tailnet-operator/tailnet-operator/test/stock"
)

// Name is one of the sandbox's images. Any tag of a repository gives the same image, but for those of stock.Previous.
type Name string

// The sandbox's images.
const (
	Proxy    Name = "proxy"
	IPTables Name = "proxy-iptables"
	Busybox  Name = "busybox"
	Echo     Name = "echo"
	CoreDNS  Name = "coredns"
	Pause    Name = "pause"
	Operator Name = "operator"
	// EchoBasic is the backend of Gateway API's conformance suite.
	EchoBasic Name = "echo-basic"

	APIServerProxy Name = "apiserver-proxy"
	Recorder       Name = "recorder"

	PreviousAPIServerProxy Name = "apiserver-proxy-previous"
	PreviousProxy          Name = "proxy-previous"
	Peer                   Name = "peer"
	PeerNameserver         Name = "peer-nameserver"
)

// The repositories that the sandbox's images replace.
const (
	IPTablesRepository  = "localhost/iptables/tailscale"
	BusyboxRepository   = "docker.io/library/busybox"
	EchoRepository      = "localhost/echo"
	EchoBasicRepository = "registry.k8s.io/gateway-api/echo-basic"
	CoreDNSRepository   = "registry.k8s.io/coredns/coredns"
	PauseRepository     = "registry.k8s.io/pause"
	OperatorRepository  = "ghcr.io/tailnet-operator/tailnet-operator"
)

var byRepository = map[string]Name{
	IPTablesRepository:  IPTables,
	BusyboxRepository:   Busybox,
	EchoRepository:      Echo,
	EchoBasicRepository: EchoBasic,
	CoreDNSRepository:   CoreDNS,
	PauseRepository:     Pause,
	OperatorRepository:  Operator,

	"docker.io/tailscale/k8s-operator":   Peer,
	"docker.io/tailscale/k8s-nameserver": PeerNameserver,
}

// inAnyMirror has the images that a fleet may take from any registry, by the last part of their repository's name.
var inAnyMirror = map[string]struct{ current, previous Name }{
	"tailscale":  {Proxy, PreviousProxy},
	"k8s-proxy":  {APIServerProxy, PreviousAPIServerProxy},
	"tsrecorder": {Recorder, Recorder},
}

// forReference returns the sandbox's image for a tag of a repository, whose name includes the registry's host.
func forReference(repository, tag string) (Name, bool) {
	if name, ok := byRepository[repository]; ok {
		return name, true
	}
	releases, ok := inAnyMirror[path.Base(repository)]
	if stock.Version(tag) == stock.Previous {
		return releases.previous, ok
	}
	return releases.current, ok
}
