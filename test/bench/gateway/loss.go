// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

// requestPatience is how long a request may take before it counts as lost.
const requestPatience = 3 * time.Second

// crowd is clients that each repeat a request. Every other one keeps its connection.
type crowd struct {
	loops []*rig.Loop
	// redials counts the connections that those opened after their first.
	redials atomic.Int32
}

func (s *stage) startCrowd(ctx context.Context, c *contender) *crowd {
	all := &crowd{}
	for i := range clients {
		v := s.visitor(c, i%2 == 0)
		if dial := v.Transport.DialContext; i%2 == 0 {
			all.redials.Add(-1)
			v.Transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
				all.redials.Add(1)
				return dial(ctx, network, address)
			}
		}
		all.loops = append(all.loops, rig.StartLoop(ctx, requestPatience, v.Request(c.loadURL())))
	}
	return all
}

func (c *crowd) stop() (sent, lost int) {
	for _, loop := range c.loops {
		tally := loop.Stop()
		sent, lost = sent+tally.Answered+len(tally.Lost), lost+len(tally.Lost)
	}
	return sent, lost
}

// countLossInChurn creates and deletes a route in turn, ten times a second.
func (s *stage) countLossInChurn(ctx context.Context, c *contender) (err error) {
	all := s.startCrowd(ctx, c)
	tick := time.Tick(100 * time.Millisecond)
	for i := 0; i < 100 && err == nil; i++ {
		<-tick
		if route := s.route(c, "churn"); i%2 == 0 {
			err = s.cluster.Client.Create(ctx, route)
		} else {
			err = s.cluster.Client.Delete(ctx, route)
		}
	}
	sent, lost := all.stop()
	s.results.add(churnSent, c.name, float64(sent))
	s.results.add(churnLost, c.name, float64(lost+int(all.redials.Load())))
	return err
}

func (s *stage) measureRestart(ctx context.Context, c *contender) error {
	old, err := s.cluster.ProxyPods(ctx, s.ns.Group())
	if err != nil {
		return err
	}
	all := s.startCrowd(ctx, c)
	defer func() {
		sent, lost := all.stop()
		s.results.add(restartSent, c.name, float64(sent))
		s.results.add(restartLost, c.name, float64(lost))
	}()

	if _, err := s.cluster.Kubectl(ctx, "", "-n", rig.ProxyNamespace, "rollout", "restart", "statefulset/"+old[0].OwnerReferences[0].Name); err != nil {
		return err
	}
	for _, pod := range old {
		if err := rig.Await(ctx, func(ctx context.Context) error {
			now := pod.DeepCopy()
			if err := s.cluster.Client.Get(ctx, client.ObjectKeyFromObject(now), now); err != nil || now.UID != pod.UID {
				return err
			}
			return fmt.Errorf("the Pod %s is not replaced yet", pod.Name)
		}); err != nil {
			return err
		}
	}
	return s.awaitServing(ctx, c)
}
