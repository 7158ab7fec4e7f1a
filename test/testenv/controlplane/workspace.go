// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package controlplane

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// janitorScript waits for its input to close, which the kernel sees to however the parent ends.
// Renaming the directory of process IDs first keeps a program that is just starting from escaping.
const janitorScript = `
read -r _
mv "$1/pids" "$1/doomed"
pids=$(cat "$1"/doomed/* 2>/dev/null)
for pid in $pids; do kill -KILL "$pid" 2>/dev/null; done
for pid in $pids; do
	tries=100
	while kill -0 "$pid" 2>/dev/null && [ $((tries -= 1)) -gt 0 ]; do sleep 0.02; done
done
rm -rf "$1"
`

// Workspace is a temporary directory and a set of processes. A janitor process removes both when the
// workspace is closed or its creator dies. envtest offers no way to set a parent-death signal, and
// macOS has none.
type Workspace struct {
	dir   string
	close func() error
}

func newWorkspace() (*Workspace, error) {
	dir, err := os.MkdirTemp("", "tailnet-testenv-")
	if err != nil {
		return nil, err
	}
	janitor := exec.Command("/bin/sh", "-c", janitorScript, "janitor", dir)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of the terminal's Ctrl-C
	var lifeline io.Closer
	if err = os.Mkdir(filepath.Join(dir, "pids"), 0o700); err == nil {
		lifeline, err = janitor.StdinPipe()
	}
	if err == nil {
		err = janitor.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return &Workspace{
		dir:   dir,
		close: sync.OnceValue(func() error { return errors.Join(lifeline.Close(), janitor.Wait()) }),
	}, nil
}

// Path returns the path of a file in the workspace.
func (w *Workspace) Path(name string) string { return filepath.Join(w.dir, name) }

// Guard returns a command that runs program, with env ("NAME=value") added, after giving the janitor its process ID.
// Only the latest run of each program is guarded.
func (w *Workspace) Guard(program string, env ...string) (string, error) {
	lines := []string{"#!/bin/sh"}
	for _, variable := range env {
		lines = append(lines, "export "+quote(variable))
	}
	script := strings.Join(append(lines, fmt.Sprintf("echo $$ > %s && exec %s \"$@\"\n", quote(w.pidFile(program)), quote(program))), "\n")
	wrapper := w.Path("run-" + filepath.Base(program))
	return wrapper, os.WriteFile(wrapper, []byte(script), 0o700)
}

// Release tells the janitor that a guarded program has ended, and that its process ID may be reused.
func (w *Workspace) Release(program string) {
	_ = os.Remove(w.pidFile(program)) // absent if the program never started
}

func (w *Workspace) pidFile(program string) string {
	return filepath.Join(w.dir, "pids", filepath.Base(program))
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
