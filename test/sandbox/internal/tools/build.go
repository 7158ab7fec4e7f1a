// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tools

import (
	"context"
	"os"
	"os/exec"

	"github.com/tailnet-operator/tailnet-operator/test/sandbox/internal/layout"
	"github.com/tailnet-operator/tailnet-operator/test/stock"
)

// Build compiles the Go programs that the sandbox itself runs. Go skips those that are up to date.
func Build(ctx context.Context, checkout layout.Checkout) error {
	return goBuild(ctx, checkout, checkout.Tools("bin")+"/",
		"tailscale.com/cmd/containerboot", "tailscale.com/cmd/tailscaled", "tailscale.com/cmd/tailscale", "tailscale.com/cmd/k8s-proxy",
		"./test/sandbox/cmd/sandbox-hub", "./test/sandbox/cmd/sandbox-echo", "./test/sandbox/cmd/sandbox-recorder",
		"sigs.k8s.io/gateway-api/conformance/echo-basic")
}

// BuildOperator compiles the programs of the operator's image, and returns their paths by name.
func BuildOperator(ctx context.Context, checkout layout.Checkout) (map[string]string, error) {
	packages := map[string]string{"manager": "./cmd"}
	for _, name := range []string{"nameserver", "router"} {
		if _, err := os.Stat(checkout.Path("cmd", name)); err == nil { // An earlier release may lack it.
			packages[name] = "./cmd/" + name
		}
	}
	programs := map[string]string{}
	for name, pkg := range packages {
		programs[name] = checkout.Tools("operator", name)
		if err := goBuild(ctx, checkout, programs[name], pkg); err != nil {
			return nil, err
		}
	}
	return programs, nil
}

// BuildPeerNameserver compiles the nameserver that Tailscale's own operator runs for a DNSConfig, and returns its path.
func BuildPeerNameserver(ctx context.Context, checkout layout.Checkout, version stock.Version) (string, error) {
	const program = "k8s-nameserver"
	return checkout.Tools("peer", program), run(version.Install(ctx, checkout.Tools("peer"), program))
}

func goBuild(ctx context.Context, checkout layout.Checkout, output string, packages ...string) error {
	// Leaving out debug information halves the time to link, and changes nothing that is cached.
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", output)
	cmd.Args, cmd.Dir = append(cmd.Args, packages...), checkout.Path()
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0") // The images have no C library.
	return run(cmd)
}
