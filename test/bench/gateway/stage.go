// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
	"github.com/tailnet-operator/tailnet-operator/test/specs"
)

// contenderName is a column of the results.
type contenderName string

const ours, peer, serve contenderName = "Router", "Traefik", "Stock serve"

// contender is one way from the group's proxies to the backend.
type contender struct {
	name contenderName
	// host is its MagicDNS name.
	host string
	// gateway and program, the name of its processes, are zero for the stock proxy's own serve.
	gateway *gatewayv1.Gateway
	program string
}

// stage is one group, with a Tailscale Service for each contender.
type stage struct {
	options
	cluster    *rig.Rig
	ns         *rig.Namespace
	wildcard   *corev1.Secret
	contenders []*contender
	results    results
}

// gatewayOf returns a Gateway and its route for the load, which are the same for both controllers.
func gatewayOf(name, class string) string {
	return fmt.Sprintf(`
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: %[1]s}
spec:
  gatewayClassName: %[2]s
  listeners:
  - {name: http, port: %[3]d, protocol: HTTP}
  - {name: https, port: %[4]d, protocol: HTTPS, tls: {certificateRefs: [{name: wildcard}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: %[1]s-load}
spec:
  parentRefs: [{name: %[1]s}]
  rules: [{matches: [{path: {value: /load}}], backendRefs: [{name: web, port: 80}]}]`, name, class, httpPort, httpsPort)
}

const httpPort, httpsPort = 8080, 8443

// ourExtras puts a policy on every route of ours, and has the stock proxy serve the same backend.
var ourExtras = fmt.Sprintf(`
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata: {name: staff}
spec: {targetRefs: [{kind: Gateway, name: router}], allow: [{users: [%s]}]}
---
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: TailscaleService
metadata: {name: serve}
spec: {proxyGroup: $NS, listeners: [{port: %d, protocol: HTTP, backend: {service: web, port: http}}]}`, faketailnet.UserLogin, httpPort)

// traefik runs with its default settings. Its binary needs the node's C library.
var traefik = fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: $NS-traefik}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: $NS, name: default}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: $NS-traefik}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: traefik}
spec:
  selector: {matchLabels: {app: traefik}}
  template:
    metadata: {labels: {app: traefik}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: traefik
        image: %[1]s
        command: [/tools/traefik, --providers.kubernetesgateway, "--entrypoints.http.address=:%[2]d", "--entrypoints.https.address=:%[3]d",
          --global.checknewversion=false, --global.sendanonymoususage=false]
        volumeMounts: [{name: tools, mountPath: /tools}, {name: lib, mountPath: /lib}, {name: lib64, mountPath: /lib64}]
      volumes: [{name: tools, hostPath: {path: %[4]s}}, {name: lib, hostPath: {path: /lib/}}, {name: lib64, hostPath: {path: /lib64/}}]
---
apiVersion: v1
kind: Service
metadata: {name: traefik}
spec: {selector: {app: traefik}, ports: [{name: http, port: %[2]d}, {name: https, port: %[3]d}]}
---
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: TailscaleService
metadata: {name: traefik}
spec:
  proxyGroup: $NS
  listeners:
  - {port: %[2]d, protocol: TCP, backend: {service: traefik, port: http}}
  - {port: %[3]d, protocol: TCP, backend: {service: traefik, port: https}}`, sandbox.EchoImage, httpPort, httpsPort, sandbox.ProgramsOnNode)

// newStage returns a stage that has to be deleted, also with an error.
func newStage(ctx context.Context, o options) (*stage, error) {
	cluster, err := rig.Open("a")
	if err != nil {
		return nil, err
	}
	ns, err := cluster.NewNamespace(ctx, "bench")
	if err != nil {
		return nil, err
	}
	s := &stage{options: o, cluster: cluster, ns: ns, wildcard: specs.TLSSecret(ns.Name, "wildcard", "*."+sandbox.Domain), results: results{}}
	s.contenders = []*contender{
		{name: ours, host: ns.FQDN("router"), gateway: specs.Gateway(ns.Name, "router", ""), program: "router"}, {name: serve, host: ns.FQDN("serve")},
	}
	documents := []string{rig.RouterGroup(""), rig.Echo("web"), gatewayOf("router", "$NS"), ourExtras}
	if o.traefik != "" {
		if err := copyProgram(o.traefik, filepath.Join(cluster.Sandbox.Programs(), "traefik")); err != nil {
			return s, err
		}
		documents = append(documents, traefik, gatewayOf("peer", "$NS-traefik"))
		s.contenders = append(s.contenders, &contender{name: peer, host: ns.FQDN("traefik"), gateway: specs.Gateway(ns.Name, "peer", ""), program: "traefik"})
	}

	if err := cluster.Client.Create(ctx, s.wildcard); err != nil {
		return s, err
	}
	if _, err := ns.Apply(ctx, documents...); err != nil {
		return s, err
	}
	for _, c := range s.contenders {
		if err := s.awaitServing(ctx, c); err != nil {
			return s, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return s, nil
}

func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

func (c *contender) loadURL() string { return fmt.Sprintf("http://%s:%d/load", c.host, httpPort) }

// visitor returns a client on the laptop, for which every name leads to a contender.
func (s *stage) visitor(c *contender, keepAlive bool) rig.Visitor {
	v := rig.NewVisitor(s.cluster.Sandbox.Laptop(), c.host, s.wildcard)
	v.Transport.DisableKeepAlives, v.Transport.MaxIdleConnsPerHost = !keepAlive, clients
	return v
}

func (s *stage) awaitServing(ctx context.Context, c *contender) error {
	if err := rig.Await(ctx, func(ctx context.Context) error { return s.ns.GroupReady(ctx, 2) }); err != nil {
		return err
	}
	return rig.Await(ctx, s.visitor(c, false).Request(c.loadURL()))
}

// runPeer starts or stops the peer, if there is one.
func (s *stage) runPeer(ctx context.Context, wanted bool) error {
	i := slices.IndexFunc(s.contenders, func(c *contender) bool { return c.name == peer })
	if i < 0 {
		return nil
	}
	if _, err := s.ns.Kubectl(ctx, "scale", "deployment/traefik", map[bool]string{false: "--replicas=0", true: "--replicas=1"}[wanted]); err != nil || !wanted {
		return err
	}
	return s.awaitServing(ctx, s.contenders[i])
}

// usage is what the processes of a contender have taken.
type usage struct {
	// cpu is the seconds of all of them, and memory the resident bytes of the largest.
	cpu    float64
	memory int
}

// usageOf finds the contender's processes by their program, and by the namespace's name in their Pod's arguments or environment.
func (s *stage) usageOf(c *contender) (total usage, err error) {
	processes, err := procfs.AllProcs()
	for _, process := range processes {
		stat, statErr := process.Stat()
		if statErr != nil || stat.Comm != c.program {
			continue
		}
		if environment, _ := process.Environ(); slices.ContainsFunc(environment, func(variable string) bool {
			return strings.HasPrefix(variable, "POD_NAME="+s.ns.Name) || strings.HasPrefix(variable, "HOSTNAME=traefik-")
		}) {
			total.cpu, total.memory = total.cpu+stat.CPUTime(), max(total.memory, stat.ResidentMemory())
		}
	}
	if err == nil && total.memory == 0 {
		err = fmt.Errorf("no process of %s is running", c.name)
	}
	return total, err
}
