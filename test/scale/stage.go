// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package scale puts an operator, ours or Tailscale's, through the same steps on the same rig, and counts what each step
// costs. test/bench/scale reports the results, and this package's test guards the counts.
package scale

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/tailnet-operator/tailnet-operator/api"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet/control"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

const (
	adminLatency = 100 * time.Millisecond
	pollInterval = 50 * time.Millisecond
	// stepTimeout is several times what the slowest step takes the peer.
	stepTimeout = 30 * time.Minute
	namespace   = "apps"
)

// Options say who is measured, and how.
type Options struct {
	// Peer is a binary of Tailscale's own operator. Empty means ours.
	Peer string
	// Flags are added to those that our manager ships with.
	Flags []string
	// Quiet is how long an operator must have been idle for a step to be over.
	Quiet time.Duration
}

// Cost is what a step took, from its start until the operator went quiet.
type Cost struct {
	// Time is until the step had its effect.
	Time time.Duration
	// Writes and Bytes are requests to change something in Kubernetes, refused ones included, and their bodies.
	Writes int
	Bytes  int64
	ByKind map[string]int
	// AdminCalls leaves out those for a token.
	AdminCalls int
	CPU        time.Duration
	// PeakMemory is the most bytes that the process has had resident since it started.
	PeakMemory uint64
}

// stage is a fresh cluster and tailnet, with one operator.
type stage struct {
	Options
	*testenv.Env
	meter   meter
	control *control.Server
	// users caches the objects in namespace, so that waiting for them puts no load on the API server.
	users cache.Cache
}

// withStage calls play with a stage that lasts as long as that does.
func withStage(ctx context.Context, options Options, play func(context.Context, *stage) error) (err error) {
	s := &stage{Options: options}
	s.meter.take()
	s.Env, err = testenv.Start(testenv.Options{
		Scheme: api.NewScheme(), Peer: options.Peer, Intercept: s.intercept, SkipAuditLog: true,
		// The peer calls an egress Service ready only with an endpoint in each of the cluster's families.
		IPFamilies:   []corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol},
		ManagerFlags: append([]string{"--leader-elect", "--metrics-bind-address=127.0.0.1:0", "--cluster-domain=cluster.local"}, options.Flags...),
	})
	if s.control != nil {
		defer func() { err = errors.Join(err, s.control.Close()) }()
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	s.Tailnet.SetLatency(adminLatency)
	if s.users, err = cache.New(s.Config, cache.Options{Scheme: s.Client.Scheme(), DefaultNamespaces: map[string]cache.Config{namespace: {}}}); err != nil {
		return err
	}
	go func() { _ = s.users.Start(ctx) }() // A failure shows in the first read.
	s.users.WaitForCacheSync(ctx)
	if err := s.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}); err != nil {
		return err
	}
	if err := play(ctx, s); err != nil {
		log := s.ManagerLog()
		return fmt.Errorf("%w\nThe end of the operator's log:\n%s", err, log[max(0, len(log)-4096):])
	}
	return nil
}

// intercept puts the meter before the API server, and a control plane, which the peer logs in to, before the admin API.
func (s *stage) intercept(next http.Handler) http.Handler {
	tailnet, isAdminAPI := next.(*faketailnet.Tailnet)
	if !isAdminAPI {
		return s.meter.wrap(next)
	}
	var err error
	if s.control, err = control.Listen(tailnet, control.Options{}); err != nil {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, err.Error(), http.StatusBadGateway) })
	}
	return s.control
}

// measure returns what do costs, which must wait for its own effect.
func (s *stage) measure(ctx context.Context, do func(context.Context) error) (Cost, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	s.meter.take()
	pid, calls, start := s.ManagerPID(), s.adminCalls(), time.Now()
	cpu, _, err := s.usage()
	if err = errors.Join(err, do(ctx)); err != nil {
		return Cost{}, err
	}
	cost := Cost{Time: time.Since(start), ByKind: map[string]int{}}
	if s.ManagerPID() != pid {
		cpu = 0
	}

	active, called, busyCPU := time.Now(), calls, cpu
	err = await(ctx, func(context.Context) (_ bool, err error) {
		writes, size := s.meter.take()
		for kind, count := range writes {
			cost.ByKind[kind] += count
			cost.Writes += count
		}
		cost.Bytes += size
		if cost.CPU, cost.PeakMemory, err = s.usage(); len(writes) > 0 || s.adminCalls() != called || cost.CPU-busyCPU > s.Quiet/10 {
			active, called, busyCPU = time.Now(), s.adminCalls(), cost.CPU
		}
		return time.Since(active) >= s.Quiet, err
	})
	cost.CPU, cost.AdminCalls = cost.CPU-cpu, called-calls
	return cost, err
}

// measureTypical is measure for a step that can be repeated. One that is short is run three times, for the run with the
// median number of requests: a periodic list may fall into any one of them, and is not what the step costs.
func (s *stage) measureTypical(ctx context.Context, do func(context.Context) error) (Cost, error) {
	const short = 20 * time.Second
	var costs []Cost
	for start := time.Now(); len(costs) < 3 && (len(costs) != 1 || time.Since(start) < short); {
		cost, err := s.measure(ctx, do)
		if err != nil {
			return Cost{}, err
		}
		costs = append(costs, cost)
	}
	median := func(count func(Cost) int) Cost {
		return slices.SortedFunc(slices.Values(costs), func(a, b Cost) int { return count(a) - count(b) })[len(costs)/2]
	}
	typical := median(func(c Cost) int { return c.Writes })
	typical.AdminCalls = median(func(c Cost) int { return c.AdminCalls }).AdminCalls
	return typical, nil
}

func (s *stage) adminCalls() int {
	total := 0
	for route, count := range s.Tailnet.CallsByRoute() {
		if route != faketailnet.RouteToken && route != faketailnet.RouteTokenExchange {
			total += count
		}
	}
	return total
}

// usage returns the CPU time and the peak memory of the operator's process.
func (s *stage) usage() (time.Duration, uint64, error) {
	process, err := procfs.NewProc(s.ManagerPID())
	if err != nil {
		return 0, 0, fmt.Errorf("the operator has exited: %w", err)
	}
	stat, statErr := process.Stat()
	status, statusErr := process.NewStatus()
	return time.Duration(stat.CPUTime() * float64(time.Second)), status.VmHWM, errors.Join(statErr, statusErr)
}

func await(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextCancel(ctx, pollInterval, true, done)
}
