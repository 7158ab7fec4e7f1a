// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox/echo"
)

// attemptTimeout gives up on a connection whose packets are being dropped, so that polling can try a new one.
const attemptTimeout = 10 * time.Second

// Echo returns the YAML of an echo server: a Pod called name, labelled app=name, and a Service of the same name with
// the ports http (80), https (443) and raw (9000). The Pod also serves as a client, for FetchFrom.
func Echo(name string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %[1]s, labels: {app: %[1]s}}
spec:
  terminationGracePeriodSeconds: 0
  containers:
  - name: echo
    image: %[2]s
---
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec:
  selector: {app: %[1]s}
  ports:
  - {name: http, port: 80, targetPort: %[3]d}
  - {name: https, port: 443, targetPort: %[4]d}
  - {name: raw, port: %[5]d}
`, name, sandbox.EchoImage, echo.HTTPPort, echo.HTTPSPort, echo.RawPort)
}

// Page fetches a URL from the laptop, verifying HTTPS. Any status but 200 is an error.
func (r *Rig) Page(ctx context.Context, url string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	body, err := echo.Get(ctx, r.Sandbox.Laptop().HTTPClient(), url)
	return string(body), err
}

// Fetch is like Page, but decodes the reply of an echo server.
func (r *Rig) Fetch(ctx context.Context, url string) (echo.Reply, error) {
	return parseReply(r.Page(ctx, url))
}

// Probe sends a line from the laptop to an echo server's raw port, over "tcp" or "udp", and returns who answered.
func (r *Rig) Probe(ctx context.Context, network, address string) (pod string, err error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	conn, err := r.Sandbox.Laptop().DialContext(ctx, network, address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	return echo.Probe(conn, "hello", time.Second)
}

// Exec runs a command in a Pod and returns its standard output.
func (n *Namespace) Exec(ctx context.Context, pod string, command ...string) (string, error) {
	output, err := n.Kubectl(ctx, append([]string{"exec", pod, "--"}, command...)...)
	return output.Stdout, err
}

// FetchFrom is like Fetch, but runs in a Pod that Echo describes.
func (n *Namespace) FetchFrom(ctx context.Context, pod, url string) (echo.Reply, error) {
	return parseReply(n.Exec(ctx, pod, "sandbox-echo", "get", url))
}

func parseReply(body string, err error) (echo.Reply, error) {
	var reply echo.Reply
	if err != nil {
		return reply, err
	}
	if err := json.Unmarshal([]byte(body), &reply); err != nil {
		return reply, fmt.Errorf("%q is not an echo server's reply: %w", body, err)
	}
	return reply, nil
}
