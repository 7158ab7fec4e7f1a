// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package machine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Check says in one line why this host cannot run machines, or returns nil.
func Check() error {
	if os.Geteuid() != 0 {
		return errors.New("the sandbox needs root to make namespaces: run it with `sudo env PATH=\"$PATH\"`")
	}
	probe := exec.Command("/bin/sh", "-c", ":")
	probe.SysProcAttr = &syscall.SysProcAttr{Cloneflags: namespaces | unix.CLONE_NEWCGROUP}
	if err := probe.Run(); err != nil {
		return fmt.Errorf("the sandbox cannot make namespaces here (%w): use a VM or a privileged container", err)
	}
	for _, need := range []struct{ path, what string }{
		{"/proc/sys/net/ipv6", "IPv6: boot without ipv6.disable=1"},
		{"/proc/sys/net/bridge", "bridge netfilter: run `modprobe br_netfilter`"},
		{"/sys/class/misc/tun", "TUN devices: run `modprobe tun`"},
	} {
		if _, err := os.Stat(need.path); err != nil {
			return errors.New("the sandbox needs " + need.what)
		}
	}
	return checkCgroups()
}

func checkCgroups() error {
	unified := unifiedCgroups()
	delegated, _ := os.ReadFile(filepath.Join(cgroupRoot, "cgroup.subtree_control"))
	for _, controller := range []string{"cpu", "memory", "pids"} {
		dir := filepath.Join(cgroupRoot, controller)
		if unified {
			dir = cgroupRoot
			if !slices.Contains(strings.Fields(string(delegated)), controller) {
				return fmt.Errorf("the sandbox needs the %s cgroup controller: run `echo +%[1]s >%s/cgroup.subtree_control`",
					controller, cgroupRoot)
			}
		}
		if err := unix.Access(dir, unix.W_OK); err != nil {
			return fmt.Errorf("the sandbox cannot make cgroups in %s (%w): use a VM or a privileged container", dir, err)
		}
	}
	return nil
}
