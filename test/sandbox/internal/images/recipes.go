// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package images

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/tailnet-operator/tailnet-operator/test/sandbox/internal/layout"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox/internal/tools"
	"github.com/tailnet-operator/tailnet-operator/test/stock"
)

const trustStore = "/etc/ssl/certs/ca-certificates.crt"

// BuildBase puts every image but the operators' in the store. The tailnet must be up, for its certificates.
func (s Store) BuildBase(ctx context.Context, checkout layout.Checkout) error {
	tool := func(name string) string { return checkout.Tools("bin", name) }
	busybox, err := busyboxLayer(ctx, tool("busybox"))
	if err != nil {
		return err
	}
	iptables, err := iptablesLayer(ctx, checkout.Tools("debian"))
	if err != nil {
		return err
	}
	proxy := proxyRecipe(checkout, stock.Current, busybox)
	for name, recipe := range map[Name]Recipe{
		Busybox: {Layers: []Layer{busybox}, Config: v1.Config{Cmd: []string{"sh"}}},
		// The shell reaps orphans, as the real pause does.
		Pause: {Layers: []Layer{busybox}, Config: v1.Config{
			Entrypoint: []string{"sh", "-c", "trap exit INT TERM; sleep 2147483647 & wait"},
		}},
		CoreDNS: {
			Layers: []Layer{{Files: map[string]string{"/coredns": tool("coredns")}}},
			Config: v1.Config{Entrypoint: []string{"/coredns"}},
		},
		EchoBasic: {
			Layers: []Layer{{Files: map[string]string{"/echo-basic": tool("echo-basic")}}},
			Config: v1.Config{Entrypoint: []string{"/echo-basic"}, User: "65532:65532"},
		},
		Echo: {
			Layers: []Layer{busybox, {Files: map[string]string{
				"/usr/local/bin/sandbox-echo": tool("sandbox-echo"),
				trustStore:                    checkout.TailnetCA(),
			}}},
			Config: v1.Config{Cmd: []string{"sandbox-echo"}},
		},
		Proxy:         proxy,
		PreviousProxy: proxyRecipe(checkout, stock.Previous, busybox),
		IPTables:      {Layers: append(proxy.Layers, iptables), Config: proxy.Config},

		APIServerProxy:         apiServerProxyRecipe(checkout, stock.Current, busybox),
		PreviousAPIServerProxy: apiServerProxyRecipe(checkout, stock.Previous, busybox),
		Recorder: {
			Layers: []Layer{busybox, {Files: map[string]string{"/tsrecorder": tool("sandbox-recorder")}}},
			Config: v1.Config{Env: layout.TailscaledEnv()},
		},
	} {
		if _, err := s.Build(name, recipe); err != nil {
			return err
		}
	}
	return nil
}

func proxyRecipe(checkout layout.Checkout, version stock.Version, base Layer) Recipe {
	return Recipe{
		Layers: []Layer{base, stockLayer(checkout, version, tools.ProxyPrograms...)},
		Config: v1.Config{Cmd: []string{"/usr/local/bin/containerboot"}, Env: layout.TailscaledEnv()},
	}
}

func apiServerProxyRecipe(checkout layout.Checkout, version stock.Version, base Layer) Recipe {
	return Recipe{
		Layers: []Layer{base, stockLayer(checkout, version, tools.APIServerProxy)},
		Config: v1.Config{Entrypoint: []string{"/usr/local/bin/" + tools.APIServerProxy}, Env: layout.TailscaledEnv()},
	}
}

// stockLayer has programs of a release of Tailscale, and the roots that they need to get a certificate.
func stockLayer(checkout layout.Checkout, version stock.Version, programs ...string) Layer {
	files := map[string]string{
		trustStore:                       checkout.TailnetCA(),
		"/etc/ssl/certs/acme-server.pem": checkout.State(layout.Hub.Name, layout.ACMECAFile),
	}
	for _, program := range programs {
		files["/usr/local/bin/"+program] = filepath.Join(tools.ProxyDir(checkout, version), program)
	}
	return Layer{Files: files}
}

// BuildOperator puts the operator's image in the store, given its programs' paths by name.
// It returns a reference that changes only when a program does.
func (s Store) BuildOperator(programs map[string]string) (string, error) {
	files := map[string]string{}
	for name, path := range programs {
		files["/"+name] = path
	}
	digest, err := s.Build(Operator, Recipe{
		Layers: []Layer{{Files: files}},
		Config: v1.Config{Entrypoint: []string{"/manager"}, User: "65532:65532"},
	})
	if err != nil {
		return "", err
	}
	return OperatorRepository + ":sandbox-" + digest.Hex[:12], nil
}

// BuildPeer puts the images of Tailscale's own operator and nameserver in the store, given their programs' paths.
func (s Store) BuildPeer(checkout layout.Checkout, operator, nameserver string) error {
	for name, program := range map[Name]string{Peer: operator, PeerNameserver: nameserver} {
		entrypoint := "/usr/local/bin/" + string(name)
		if _, err := s.Build(name, Recipe{
			Layers: []Layer{{
				Files: map[string]string{entrypoint: program, trustStore: checkout.TailnetCA()},
				Dirs:  []string{"/root", tempDir},
			}},
			// The operator is a tailnet device itself.
			Config: v1.Config{Entrypoint: []string{entrypoint}, Env: append(layout.TailscaledEnv(), "HOME=/root")},
		}); err != nil {
			return err
		}
	}
	return nil
}

func busyboxLayer(ctx context.Context, program string) (Layer, error) {
	applets, err := exec.CommandContext(ctx, program, "--list").Output()
	if err != nil {
		return Layer{}, fmt.Errorf("list busybox's applets: %w", err)
	}
	layer := Layer{
		Files: map[string]string{"/bin/busybox": program},
		Links: map[string]string{"/var/run": "../run"},
		Texts: map[string]string{
			"/etc/passwd": "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n",
			"/etc/group":  "root:x:0:\nnobody:x:65534:\n",
		},
		Dirs: []string{"/run", "/root", "/var/lib", "/var/www", tempDir},
	}
	for applet := range strings.FieldsSeq(string(applets)) {
		if applet != "busybox" {
			layer.Links["/bin/"+applet] = "busybox"
		}
	}
	return layer, nil
}
