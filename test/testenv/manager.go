// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/timing"
)

const (
	loopback     = "127.0.0.1"
	pollInterval = 50 * time.Millisecond
	stopTimeout  = 40 * time.Second // the manager allows itself 30 s
)

// ErrManagerExited means that the manager ended without being told to.
var ErrManagerExited = errors.New("the manager exited")

// manager is one run of the manager's binary.
type manager struct {
	process *os.Process
	exited  chan struct{}
	err     error // valid once exited is closed

	flags    []string
	probes   string
	logStart int
	ready    bool
}

// StartManager runs the manager with extra flags, and returns once it is ready and its webhooks answer.
func (e *Env) StartManager(flags ...string) error {
	if err := e.LaunchManager(flags...); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), setUpTimeout)
	defer cancel()
	for {
		err := e.CheckManager(ctx)
		if err == nil {
			return nil
		}
		if errors.Is(err, ErrManagerExited) || ctx.Err() != nil {
			err = fmt.Errorf("starting the manager: %w\n%s", err, e.runLog())
			e.KillManager()
			return err
		}
		time.Sleep(pollInterval)
	}
}

// LaunchManager is StartManager without the wait.
func (e *Env) LaunchManager(flags ...string) error {
	if e.manager != nil {
		return errors.New("the manager is already started")
	}
	if e.options.Peer != "" {
		return e.launchPeer()
	}
	binary, err := e.binary()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), setUpTimeout)
	defer cancel()

	// Ports are chosen afresh and late, to leave other processes little time to take them.
	ports, err := freePorts(2)
	if err != nil {
		return err
	}
	webhookPort := ports[0]
	if err := e.routeWebhooks(ctx, webhookPort); err != nil {
		return err
	}
	m := &manager{flags: flags, probes: net.JoinHostPort(loopback, strconv.Itoa(ports[1])), logStart: len(e.ManagerLog())}
	return e.launch(m, binary, []string{"POD_NAMESPACE=" + OperatorNamespace, "POD_IP=" + OperatorIP}, slices.Concat([]string{
		"--kubeconfig", e.managerKubeconfig(),
		"--login-server", e.TailnetURL,
		"--cluster-http-proxy", e.services.URL,
		"--webhook-port", strconv.Itoa(webhookPort),
		"--health-probe-bind-address", m.probes,
		"--metrics-bind-address", "0",
	}, e.options.ManagerFlags, flags))
}

// CheckManager returns nil if the launched manager is running, has become ready, and has answered a webhook. One that
// lost a port to another process is launched again.
func (e *Env) CheckManager(ctx context.Context) error {
	m := e.manager
	if m == nil {
		return errors.New("the manager is not started")
	}
	select {
	case <-m.exited:
		if !strings.Contains(e.runLog(), syscall.EADDRINUSE.Error()) {
			return errors.Join(ErrManagerExited, m.err)
		}
		e.KillManager()
		return cmp.Or(e.LaunchManager(m.flags...), error(syscall.EADDRINUSE))
	default:
	}
	if m.ready {
		return nil
	}
	if e.options.Peer != "" {
		return e.checkPeer()
	}
	if err := getOK(ctx, "http://"+m.probes+"/readyz"); err != nil {
		return err
	}
	err := e.probeWebhook(ctx)
	m.ready = err == nil
	return err
}

// runLog returns the output of the latest run, if that has not been stopped.
func (e *Env) runLog() string {
	if e.manager == nil {
		return ""
	}
	return e.ManagerLog()[e.manager.logStart:]
}

// StopManager sends SIGTERM and waits. It fails unless the manager exits cleanly and in time.
func (e *Env) StopManager() error {
	m := e.manager
	if m == nil {
		return nil
	}
	defer e.KillManager()
	_ = m.process.Signal(syscall.SIGTERM) // fails only if it has exited, which m.err then tells
	select {
	case <-m.exited:
		return m.err
	case <-time.After(stopTimeout):
		return fmt.Errorf("the manager was still running %s after SIGTERM", stopTimeout)
	}
}

// KillManager sends SIGKILL, if the manager is running, and waits.
func (e *Env) KillManager() {
	if m := e.manager; m != nil {
		_ = m.process.Kill() // fails only if it has exited
		<-m.exited
		e.manager = nil
	}
}

// ManagerPID returns the process ID of the manager, which must be running.
func (e *Env) ManagerPID() int { return e.manager.process.Pid }

// ManagerLog returns the output of every run of the manager so far.
func (e *Env) ManagerLog() string { return e.log.String() }

// ManagerBinary returns the path of the program that StartManager runs.
func (e *Env) ManagerBinary() (string, error) { return e.binary() }

func (e *Env) findManager() (string, error) {
	if e.options.Release != "" {
		return filepath.Join(e.options.Release, "bin", "manager"), nil
	}
	if binary := os.Getenv("MANAGER_BIN"); filepath.IsAbs(binary) {
		return binary, nil
	} else if binary != "" {
		return filepath.Join(e.cluster.Root, binary), nil
	}
	binary := e.cluster.Workspace.Path("manager")
	build := exec.Command("go", "build", "-ldflags="+timing.TestBuildFlag, "-o", binary, "./cmd")
	build.Dir = e.cluster.Root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the manager: %w\n%s", err, output)
	}
	return binary, nil
}

func (e *Env) launch(m *manager, binary string, env, args []string) error {
	guarded, err := e.cluster.Workspace.Guard(binary)
	if err != nil {
		return err
	}
	cmd := exec.Command(guarded, args...)
	// Nothing is inherited: the manager takes flag defaults from its environment.
	cmd.Env = slices.Concat(env, e.options.ManagerEnv)
	for _, name := range []string{"GOCOVERDIR", "GORACE"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Stdout, cmd.Stderr = &e.log, &e.log
	if err := cmd.Start(); err != nil {
		return err
	}
	m.process, m.exited = cmd.Process, make(chan struct{})
	go func() {
		defer close(m.exited)
		m.err = cmd.Wait()
		e.cluster.Workspace.Release(binary)
	}()
	e.manager = m
	return nil
}

func getOK(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	return nil
}

// freePorts holds each port until it has them all, so that they differ.
func freePorts(count int) ([]int, error) {
	ports := make([]int, count)
	for i := range ports {
		listener, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}
