// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/pods"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// routers is what the writer knows of one ProxyGroup with routers.
type routers struct {
	*Controllers
	owner workload.Owner
	table *storedTable
	// failure is why the table could not be stored.
	failure error
	// echoes has the report of each ready Pod, by its name. It is zero for one that has not reported.
	echoes map[string]routetable.Echo
	// lastCurrent has the last pass in which each of the recent tables was the stored one.
	lastCurrent map[routetable.Digest]int
}

func newRouters(c *Controllers, group string) *routers {
	owner := workload.GroupOwner(group)
	return &routers{
		Controllers: c, owner: owner, lastCurrent: map[routetable.Digest]int{},
		table: &storedTable{client: c.Client, owner: owner, namespace: c.Fleets.Namespace},
	}
}

func (r *routers) observe(ctx context.Context) error {
	replicas, err := r.Fleets.Pods(ctx, r.owner)
	if err != nil {
		return err
	}
	reports := &corev1.ConfigMap{}
	if err := r.Client.Get(ctx, client.ObjectKeyFromObject(r.owner.RouterEcho(r.Fleets.Namespace)), reports, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return err
	}
	r.echoes = map[string]routetable.Echo{}
	for _, pod := range replicas {
		var echo routetable.Echo
		if json.Unmarshal([]byte(reports.Data[pod.Name]), &echo) != nil || echo.PodUID != pod.UID {
			echo = routetable.Echo{}
		}
		if pods.Serves(pod) && workload.HasRouter(&pod.Spec) {
			r.echoes[pod.Name] = echo
		}
	}
	return nil
}

// store writes a table, which is nil for a group with no Gateway. It returns how many parts it has written.
func (r *routers) store(ctx context.Context, table *gateway.Table, pass int) (int, error) {
	if table == nil {
		table = &gateway.Table{}
	}
	digest, written, err := r.table.write(ctx, table)
	if r.failure = nil; err == nil {
		r.lastCurrent[digest] = pass
	} else if !kube.IsStale(err) {
		r.failure = err
	}
	return written, err
}

// checkGateway returns nil if a ready router serves a Gateway's entry with a digest, and its routes can be stored.
func (r *routers) checkGateway(key gateway.Key, entry routetable.Digest) error {
	if verdict.Of(r.failure).State == verdict.Stalled {
		return verdict.Of(r.failure)
	}
	for _, echo := range r.echoes {
		if echo.Gateways[key.String()] == entry {
			return nil
		}
	}
	return r.waiting()
}

// checkTable returns nil if every ready router serves the table of a pass, or a later one.
func (r *routers) checkTable(pass int) error {
	for _, echo := range r.echoes {
		if echo.PodUID == "" || r.lastCurrent[echo.Table] < pass {
			return r.waiting()
		}
	}
	return nil
}

func (r *routers) waiting() verdict.Verdict {
	if r.failure != nil {
		return verdict.Of(r.failure)
	}
	return verdict.Wait(meta.ReasonConfigPending, "waiting for the routers of ProxyGroup %q to load it; if that lasts, see `kubectl -n %s logs %s-0 -c %s`",
		r.owner.Name, r.Fleets.Namespace, r.owner.FleetName(), workload.RouterContainer)
}
