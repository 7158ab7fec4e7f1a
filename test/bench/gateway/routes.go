// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/specs"
)

const (
	// clients is how many requests are under way at once, to the API server or to a contender.
	clients = 16
	// singlesPerRound is how many routes are timed one at a time, beside none and beside many.
	singlesPerRound = 3
	// rest precedes a single route. It is longer than the pause that the peer makes after a change.
	rest = 5 * time.Second
	// patience ends a wait for routes.
	patience = 40 * time.Minute
)

// timed labels the routes that a round creates.
var timed = client.MatchingLabels{"timed": "true"}

func (s *stage) route(c *contender, name string) *gatewayv1.HTTPRoute {
	route := specs.HTTPRoute(s.ns.Name, name, c.gateway, gatewayv1.Hostname(name+".corp.example"))
	route.Labels, route.Spec.ParentRefs[0].SectionName = timed, new(gatewayv1.SectionName("http"))
	return route
}

// await polls a route, at first every millisecond and then at a fiftieth of the time so far, until it answers or until it is gone.
func await(ctx context.Context, v rig.Visitor, name string, answers bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for began := time.Now(); ctx.Err() == nil; time.Sleep(min(time.Millisecond+time.Since(began)/50, time.Second)) {
		if _, err := v.Fetch(ctx, fmt.Sprint("http://gateway:", httpPort), "Host", name+".corp.example"); (err == nil) == answers {
			return nil
		}
	}
	return fmt.Errorf("route %s: %w", name, ctx.Err())
}

// measureRoutes is one round. It ends with none of its routes.
func (s *stage) measureRoutes(ctx context.Context, c *contender, singles int) (err error) {
	v := s.visitor(c, true)
	defer v.CloseIdleConnections()
	defer func() {
		ctx := context.WithoutCancel(ctx)
		err = errors.Join(err, s.removeRoutes(ctx), await(ctx, v, "beside-0", false), await(ctx, v, fmt.Sprint("app-", s.routes-1), false))
	}()

	if err := s.timeSingles(ctx, c, v, singles, "alone", firstAlone); err != nil {
		return err
	}
	if err := s.timeBurst(ctx, c, v); err != nil {
		return err
	}
	if err := s.timeSingles(ctx, c, v, singles, "beside", firstBeside); err != nil {
		return err
	}
	if err := s.countLossInChurn(ctx, c); err != nil {
		return err
	}
	used, err := s.usageOf(c)
	s.results.add(memory, c.name, float64(used.memory)/(1<<20))
	return err
}

// removeRoutes repeats the deletion, which the API server ends after a minute.
func (s *stage) removeRoutes(ctx context.Context) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, time.Second, patience, true, func(ctx context.Context) (bool, error) {
		last = s.cluster.Client.DeleteAllOf(ctx, &gatewayv1.HTTPRoute{}, client.InNamespace(s.ns.Name), timed)
		return last == nil, nil
	})
	return errors.Join(err, last)
}

func (s *stage) timeSingles(ctx context.Context, c *contender, v rig.Visitor, singles int, prefix string, m measure) error {
	for i := range singles {
		time.Sleep(rest)
		route := s.route(c, fmt.Sprint(prefix, "-", i))
		if err := await(ctx, v, route.Name, false); err != nil { // That also opens the connection.
			return err
		}
		if err := s.cluster.Client.Create(ctx, route); err != nil {
			return err
		}
		accepted := time.Now()
		if err := await(ctx, v, route.Name, true); err != nil {
			return err
		}
		s.results.add(m, c.name, time.Since(accepted).Seconds()*1000)
	}
	return nil
}

func (s *stage) timeBurst(ctx context.Context, c *contender, v rig.Visitor) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	each := func(do func(name string) error) error {
		var workers errgroup.Group
		workers.SetLimit(clients)
		for i := range s.routes {
			workers.Go(func() error { return do(fmt.Sprint("app-", i)) })
		}
		return workers.Wait()
	}

	began := time.Now()
	if err := each(func(name string) error { return s.cluster.Client.Create(ctx, s.route(c, name)) }); err != nil {
		return err
	}
	s.results.add(burstCreated, c.name, time.Since(began).Seconds())
	if err := each(func(name string) error { return await(ctx, v, name, true) }); err != nil {
		return err
	}
	s.results.add(burstAnswers, c.name, time.Since(began).Seconds())
	if err := s.awaitStatuses(ctx); err != nil {
		return err
	}
	s.results.add(burstDone, c.name, time.Since(began).Seconds())
	return nil
}

// awaitStatuses returns once every route of the burst is Accepted. A watch costs the API server less than repeated lists.
func (s *stage) awaitStatuses(ctx context.Context) error {
	accepted := sets.New[string]()
	for ctx.Err() == nil {
		watch, err := s.cluster.Client.Watch(ctx, &gatewayv1.HTTPRouteList{}, client.InNamespace(s.ns.Name), timed)
		if err != nil {
			return err
		}
		for event := range watch.ResultChan() {
			if route, ok := event.Object.(*gatewayv1.HTTPRoute); ok && slices.ContainsFunc(route.Status.Parents, func(p gatewayv1.RouteParentStatus) bool {
				return apimeta.IsStatusConditionTrue(p.Conditions, string(gatewayv1.RouteConditionAccepted))
			}) && strings.HasPrefix(route.Name, "app-") && accepted.Insert(route.Name).Len() == s.routes {
				watch.Stop()
				return nil
			}
		}
	}
	return fmt.Errorf("only %d routes are Accepted: %w", accepted.Len(), ctx.Err())
}
