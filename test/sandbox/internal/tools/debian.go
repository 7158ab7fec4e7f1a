// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// debian unpacks packages without installing them, so no service starts and the host's firewall tools stay its own.
var debian = source{
	name: "debian",
	packages: []string{
		"containerd", "busybox-static", "iptables", "conntrack",
		"libip4tc2", "libip6tc2", "libxtables12", "libmnl0", "libnetfilter-conntrack3", "libnfnetlink0", "libnftnl11",
	},
	needs:   []string{"apt-get", "dpkg-deb"},
	hint:    "use Debian 12, in a VM if need be",
	install: installDebian,
}

func installDebian(ctx context.Context, packages []string, dir, bin string) error {
	if err := unpack(ctx, packages, dir); err != nil {
		return err
	}
	// Releases differ in whether /bin has moved under /usr.
	busybox := "usr/bin/busybox"
	if _, err := os.Stat(filepath.Join(dir, busybox)); err != nil {
		busybox = "bin/busybox"
	}
	if err := link(dir, bin, busybox, "usr/bin/containerd", "usr/bin/containerd-shim-runc-v2", "usr/bin/ctr"); err != nil {
		return err
	}

	libraries, err := multiarchDir(dir)
	if err != nil {
		return err
	}
	commands := map[string]string{"conntrack": "conntrack"}
	for _, name := range []string{"iptables", "ip6tables"} {
		for _, suffix := range []string{"", "-save", "-restore"} {
			commands[name+suffix] = "xtables-nft-multi " + name + suffix
		}
	}
	for name, command := range commands {
		script := fmt.Sprintf(wrapper, libraries, command)
		if err := os.WriteFile(filepath.Join(bin, name), []byte(script), 0o755); err != nil {
			return err
		}
	}
	return nil
}

// wrapper runs an unpacked program with its unpacked libraries.
const wrapper = `#!/bin/sh
usr="${0%%/*}/../debian/usr"
export LD_LIBRARY_PATH="$usr/lib/%[1]s" XTABLES_LIBDIR="$usr/lib/%[1]s/xtables"
exec "$usr"/sbin/%[2]s "$@"
`

// multiarchDir returns the name of the unpacked libraries' directory, such as x86_64-linux-gnu.
func multiarchDir(dir string) (string, error) {
	entries, err := os.ReadDir(filepath.Join(dir, "usr", "lib"))
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(dir, "usr", "lib", entry.Name(), "xtables")); err == nil {
			return entry.Name(), nil
		}
	}
	return "", errors.New("the iptables package has no xtables directory")
}

func unpack(ctx context.Context, packages []string, dir string) error {
	// Use private package lists, because the host's may be missing or stale, and the sandbox must not update them.
	work := filepath.Join(dir, "apt")
	lists, archives := filepath.Join(work, "lists"), filepath.Join(work, "archives")
	if err := errors.Join(os.MkdirAll(filepath.Join(lists, "partial"), 0o755), os.MkdirAll(archives, 0o755)); err != nil {
		return err
	}
	for _, args := range [][]string{{"update"}, append([]string{"download"}, packages...)} {
		cmd := exec.CommandContext(ctx, "apt-get", "-q", "-o", "Dir::State::Lists="+lists, "-o", "Dir::Cache="+work)
		cmd.Args, cmd.Dir = append(cmd.Args, args...), archives
		if err := run(cmd); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(archives)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".deb" {
			continue
		}
		if err := run(exec.CommandContext(ctx, "dpkg-deb", "-x", filepath.Join(archives, entry.Name()), dir)); err != nil {
			return err
		}
	}
	return os.RemoveAll(work)
}
