// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
)

// serverAddress is where each server listens, one at a time.
var serverAddress = netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), dnsrecords.DNSPort)

// server is a program under test.
type server struct {
	name string
	// command prepares it to serve the volume at dnsrecords.Dir below root.
	command func(ctx context.Context, root string) (*exec.Cmd, error)
}

// inImage runs a program with no arguments and with its own root directory, so that its hard-coded paths work.
func inImage(name, program string) server {
	return server{name: name, command: func(ctx context.Context, root string) (*exec.Cmd, error) {
		const entrypoint = "/nameserver"
		binary, err := os.ReadFile(program)
		if err != nil {
			return nil, err
		}
		cmd := exec.CommandContext(ctx, entrypoint)
		cmd.Dir = "/"
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNS, Chroot: root, Pdeathsig: syscall.SIGKILL}
		return cmd, os.WriteFile(filepath.Join(root, entrypoint), binary, 0o755)
	}}
}

// corefile enables no other plugin, so that none slows CoreDNS down. The hosts plugin polls its file, by default
// too seldom for the swaps.
const corefile = `ts.net:%d {
	hosts %q {
		reload 100ms
	}
}
`

func coreDNS(program string) server {
	return server{name: "CoreDNS hosts", command: func(ctx context.Context, root string) (*exec.Cmd, error) {
		path := filepath.Join(root, "Corefile")
		cmd := exec.CommandContext(ctx, program, "-conf", path)
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		return cmd, os.WriteFile(path, fmt.Appendf(nil, corefile, serverAddress.Port(), filepath.Join(root, dnsrecords.Dir, hostsFile)), 0o644)
	}}
}

// cpuTime returns what a process has used so far, in user and kernel mode.
func cpuTime(pid int) (time.Duration, error) {
	// See proc_pid_stat(5). Fields are counted from after the program's name, which may have spaces.
	const utimeField, tick = 11, 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var user, kernel int64
	_, err = fmt.Sscan(strings.Join(fields[utimeField:], " "), &user, &kernel)
	return time.Duration(user+kernel) * tick, err
}
