// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package controlplane runs a bare kube-apiserver and etcd that cannot outlive the calling process.
package controlplane

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// startTimeout is generous because suites start side by side on small machines.
const startTimeout = 2 * time.Minute

// ControlPlane is a running API server.
type ControlPlane struct {
	// Config is a cluster admin's, with no rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file with the same access.
	Kubeconfig string
	// Root is the repository's top directory.
	Root string
	// Workspace holds the files and processes that go when the control plane does.
	Workspace *Workspace

	assets  string
	envtest *envtest.Environment
}

// Start boots a control plane. If auditPolicy is not empty, requests are logged by it to AuditLog.
func Start(auditPolicy string) (_ *ControlPlane, err error) {
	c := &ControlPlane{}
	if c.Root, err = findRoot(); err != nil {
		return nil, err
	}
	script := exec.Command(filepath.Join(c.Root, "hack", "envtest-assets.sh"))
	script.Stderr = os.Stderr
	assets, err := script.Output()
	if err != nil {
		return nil, fmt.Errorf("finding envtest's programs: %w", err)
	}
	c.assets = strings.TrimSpace(string(assets))
	if c.Workspace, err = newWorkspace(); err != nil {
		return nil, err
	}
	if err := c.boot(auditPolicy); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the control plane: %w", err), c.Workspace.close())
	}
	return c, nil
}

func (c *ControlPlane) boot(auditPolicy string) error {
	server := &envtest.APIServer{CertDir: c.Workspace.Path("certs")}
	etcd := &envtest.Etcd{DataDir: c.Workspace.Path("etcd")}
	// Suites run side by side and are short of CPU, so they go without what only a loaded server needs: several threads,
	// and queues for requests. The benchmarks keep both.
	var env []string
	if testing.Testing() {
		env = []string{"GOMAXPROCS=1"}
		server.Configure().Set("enable-priority-and-fairness", "false")
	}
	var serverErr, etcdErr error
	server.Path, serverErr = c.Workspace.Guard(filepath.Join(c.assets, "kube-apiserver"), env...)
	etcd.Path, etcdErr = c.Workspace.Guard(filepath.Join(c.assets, "etcd"), env...)
	if err := errors.Join(serverErr, etcdErr, os.Mkdir(server.CertDir, 0o700), os.Mkdir(etcd.DataDir, 0o700)); err != nil {
		return err
	}
	flags := server.Configure().
		Set("service-cluster-ip-range", "10.96.0.0/16,fd00:10:96::/108").
		Set("allow-privileged", "true").
		// Never dialled. Without one, the server needs a default route to choose it from.
		Set("advertise-address", "192.0.2.1").
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	if auditPolicy != "" {
		policy := c.Workspace.Path("audit-policy.yaml")
		if err := os.WriteFile(policy, []byte(auditPolicy), 0o600); err != nil {
			return err
		}
		flags.Set("audit-policy-file", policy).
			Set("audit-log-path", c.AuditLog()).
			Set("audit-log-maxsize", "100000") // megabytes: never rotate
	}

	c.envtest = &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{APIServer: server, Etcd: etcd},
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: startTimeout,
	}
	config, err := c.envtest.Start()
	if err != nil {
		return err
	}
	c.Config = rest.CopyConfig(config)
	c.Config.QPS = -1
	c.Kubeconfig = c.Workspace.Path("admin.kubeconfig")
	return os.WriteFile(c.Kubeconfig, c.envtest.KubeConfig, 0o600)
}

// AuditLog returns the path of the audit log, which has one JSON event a line.
func (c *ControlPlane) AuditLog() string { return c.Workspace.Path("audit.log") }

// Kubectl runs kubectl as cluster admin, in the repository's top directory.
func (c *ControlPlane) Kubectl(stdin string, args ...string) (stdout, stderr string, err error) {
	cmd := exec.Command(filepath.Join(c.assets, "kubectl"), args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.Workspace.Path("cache"), "KUBERC=off")
	var out, diagnostics bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Root, strings.NewReader(stdin), &out, &diagnostics
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(diagnostics.String()))
	}
	return out.String(), diagnostics.String(), err
}

// Stop kills every guarded process and removes the workspace. Nothing is worth a graceful shutdown.
func (c *ControlPlane) Stop() error { return c.Workspace.close() }

// findRoot looks upwards from the working directory, which is a package's directory under go test.
func findRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "hack", "envtest-assets.sh")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the working directory is not inside the repository")
}
