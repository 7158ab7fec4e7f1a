// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package machine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"

	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// InNetwork calls do on a thread in the machine's network namespace. Sockets that do opens stay in
// that namespace; goroutines that it starts are not in it.
func (m Machine) InNetwork(do func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		home, err := netns.Get()
		if err != nil {
			result <- err
			return
		}
		defer func() { _ = home.Close() }()
		if err = m.enterNetwork(); err == nil {
			err = do()
		}
		// A thread that cannot return to its original namespace stays locked, and so ends with this goroutine.
		if netns.Set(home) == nil {
			runtime.UnlockOSThread()
		}
		result <- err
	}()
	return <-result
}

func (m Machine) enterNetwork() error {
	pid, err := m.PID()
	if err != nil {
		return err
	}
	target, err := netns.GetFromPid(pid)
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrNotRunning // The machine is shutting down.
	}
	if err != nil {
		return fmt.Errorf("enter machine %q: %w", m.Name, err)
	}
	defer func() { _ = target.Close() }()
	return netns.Set(target)
}

// Exec replaces this process with a command that has the machine's network and the shell's view of it.
// The command keeps the host's files and processes, so it can itself enter another machine.
func (m Machine) Exec(shell Shell, argv []string) error {
	runtime.LockOSThread() // Namespaces belong to the thread, which must be the one to exec.
	if err := m.enterNetwork(); err != nil {
		return err
	}
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("make a mount namespace: %w", err)
	}
	if err := mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	if err := errors.Join(
		cover("/etc/resolv.conf", shell.resolvConf()),
		cover("/etc/nsswitch.conf", nsswitch),
	); err != nil {
		return err
	}
	env := shell.Environ(os.Environ())
	// LookPath searches this process's PATH.
	if err := os.Setenv("PATH", shell.path(os.Getenv("PATH"))); err != nil {
		return err
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return unix.Exec(program, argv, env)
}

// cover mounts content over a file, in this mount namespace only.
func cover(path, content string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// The file lives on a tmpfs that is mounted just long enough to bind it, so it leaves no trace.
	const staging = "/dev/shm"
	if err := mount("tmpfs", staging, "tmpfs", 0, ""); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(staging+"/file", []byte(content), 0o644),
		mount(staging+"/file", path, "", unix.MS_BIND, ""),
		unix.Unmount(staging, unix.MNT_DETACH),
	)
}
