// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package machine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tailnet-operator/tailnet-operator/test/sandbox/internal/layout"
)

// namespaces are those that init starts in. It makes its cgroup namespace once it is in its cgroups.
const namespaces = unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC

// Start boots the machine afresh, with no daemons yet, and plugs it into the hub.
func (m Machine) Start(ctx context.Context, options Options) (*Boot, error) {
	if err := errors.Join(m.Stop(ctx), os.RemoveAll(m.Checkout.Logs(m.Name))); err != nil {
		return nil, err
	}
	if err := errors.Join(os.MkdirAll(m.State(), 0o700), os.MkdirAll(m.Checkout.Logs(m.Name), 0o755)); err != nil {
		return nil, err
	}
	config := setup{Options: options, Checkout: m.Checkout, Name: m.Name}
	if options.Containers {
		var err error
		if config.Cgroups, err = m.cgroups(); err != nil {
			return nil, err
		}
	}

	boot, pid, err := m.spawnInit()
	if err != nil {
		return nil, fmt.Errorf("start machine %q: %w", m.Name, err)
	}
	// Init does nothing before its first message, so the record exists before init creates anything.
	started, err := startTime(pid)
	if err != nil {
		return nil, m.blame(initDaemon, err)
	}
	if err := m.writeRecord(record{PID: pid, Started: started, Cgroups: cgroupDirs(config.Cgroups)}); err != nil {
		return nil, err
	}
	if err := m.plugIn(options); err != nil {
		return nil, fmt.Errorf("set up the network of machine %q: %w", m.Name, err)
	}
	return boot, boot.send(config)
}

func (m Machine) spawnInit() (*Boot, int, error) {
	output, err := os.Create(m.logPath(initDaemon))
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = output.Close() }()

	cmd := exec.Command("/proc/self/exe", InitCommand)
	cmd.Args[0] = "sandbox-" + m.Name
	cmd.Dir = "/"
	// None of the caller's environment, with its proxies and credentials, gets in.
	cmd.Env = []string{"PATH=" + filepath.Join(layout.ToolsMount, "bin") + ":/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/tmp"}
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: namespaces}
	orders, err := cmd.StdinPipe()
	if err != nil {
		return nil, 0, err
	}
	if err := cmd.Start(); err != nil {
		return nil, 0, err
	}
	go func() { _ = cmd.Wait() }()
	return &Boot{Machine: m, orders: orders}, cmd.Process.Pid, nil
}

// Stop ends the machine and removes all it left but its logs. It may be in any state.
func (m Machine) Stop(ctx context.Context) error {
	r, _ := m.readRecord() // Without a record there is no process to end.
	if r.alive() {
		if err := m.unplug(); err != nil {
			return fmt.Errorf("unplug machine %q: %w", m.Name, err)
		}
		if err := unix.Kill(r.PID, unix.SIGKILL); err != nil && !errors.Is(err, unix.ESRCH) {
			return fmt.Errorf("kill machine %q: %w", m.Name, err)
		}
	}
	// The record is lost if bin/ was cleaned under a running machine.
	unrecorded, _ := m.cgroups()
	dirs := slices.Concat(r.Cgroups, cgroupDirs(unrecorded))

	cause := errors.New("its init is still running")
	err := wait.PollUntilContextTimeout(ctx, pollInterval, time.Minute, true, func(context.Context) (bool, error) {
		if r.alive() {
			return false, nil
		}
		cause = removeCgroups(dirs)
		return cause == nil, nil
	})
	if err != nil {
		return fmt.Errorf("stop machine %q: %w: %w", m.Name, err, cause)
	}
	return os.RemoveAll(m.State())
}

// startTime returns when a live process started, in clock ticks since the host booted.
func startTime(pid int) (uint64, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	if err != nil {
		return 0, err
	}
	if stat.State == "Z" {
		return 0, os.ErrProcessDone
	}
	return stat.Starttime, nil
}
