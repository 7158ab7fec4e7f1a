// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package netns

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// sealedEnv tells a process that it is in the namespace already.
const sealedEnv = "TAILNET_OPERATOR_NETNS_SEALED"

// Seal runs the program again in a network namespace that has only loopback, with Tailscale's calls to outside
// services switched off. It returns nil in that second process, while the first passes on SIGINT and SIGTERM and exits
// as the second does. Whatever comes before the call therefore runs twice. Seal returns an error if it cannot make the
// namespace.
func Seal() error {
	if os.Getenv(sealedEnv) != "" {
		if err := raiseLoopback(); err != nil {
			return fmt.Errorf("raise loopback: %w", err)
		}
		return nil
	}

	// Pdeathsig fires when the thread that started the child ends, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	defer signal.Stop(signals)

	child := sealedSelf()
	if err := child.Start(); err != nil {
		return fmt.Errorf("make a network namespace, which needs root or unprivileged user namespaces: %w", err)
	}
	go func() {
		for received := range signals {
			_ = child.Process.Signal(received) // It may have just ended.
		}
	}()
	if err := child.Wait(); child.ProcessState == nil {
		return err
	}
	os.Exit(exitCode(child.ProcessState))
	return nil
}

func sealedSelf() *exec.Cmd {
	cmd := exec.Command("/proc/self/exe")
	cmd.Args = os.Args
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), sealedEnv+"=1",
		"TS_NO_LOGS_NO_SUPPORT=true", "TS_DISABLE_PORTMAPPER=true", "TS_ASSUME_NETWORK_UP_FOR_TEST=true")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return cmd
}

// exitCode reports death by a signal as a shell does.
func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func raiseLoopback() error {
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return errors.Join(unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request), unix.Close(fd))
}
