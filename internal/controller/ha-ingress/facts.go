// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"net/netip"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

const configPending = "waiting for the replicas of ProxyGroup %q to serve it"

// version is the state of a TailscaleService that a fact is about.
type version struct {
	uid        types.UID
	generation int64
	hostname   string
	tailnet    string
}

func versionOf(ts *haingressv1alpha1.TailscaleService, status *haingressv1alpha1.TailscaleServiceStatus) version {
	return version{uid: ts.UID, generation: ts.Generation, hostname: status.Hostname, tailnet: status.Tailnet}
}

// registration is what the registrar posts about a TailscaleService that holds a hostname or is being deleted.
type registration struct {
	version version
	// verdict is Ready once the tailnet is as the object wants it. Its message then continues the placement's.
	verdict verdict.Verdict
	// clusters is zero unless this cluster is among the owners.
	clusters  int32
	addresses []netip.Addr
	// fresh is set if the operator has only just created the Service, so that no backup holds its certificate.
	fresh bool
}

// placement is what a group's writer posts about a TailscaleService.
type placement struct {
	version version
	verdict verdict.Verdict
	serving
	// since is when it was first seen to be served, or last gained a port.
	since time.Time
	// withdrawn is set once the group has no trace of it.
	withdrawn bool
}

// serving is where a Tailscale Service answers. The zero value is nowhere.
type serving struct {
	fqdn      string
	addresses []string
	ports     []int32
	replicas  int32
}

// adds reports whether s has a port that ports lacks.
func (s serving) adds(ports []int32) bool {
	return slices.ContainsFunc(s.ports, func(port int32) bool { return !slices.Contains(ports, port) })
}

func (s serving) show(status *haingressv1alpha1.TailscaleServiceStatus) {
	// The status is later decoded into, so it must not share memory with the result store.
	status.FQDN, status.ServingReplicas = s.fqdn, s.replicas
	status.Addresses, status.Ports = slices.Clone(s.addresses), slices.Clone(s.ports)
}
