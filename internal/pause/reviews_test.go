// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package pause

import (
	"context"
	"errors"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type authorizer struct {
	client.Writer
	allowed bool
	err     error
	calls   int
}

func (a *authorizer) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	a.calls++
	obj.(*authorizationv1.SubjectAccessReview).Status.Allowed = a.allowed
	return a.err
}

func TestReviews(t *testing.T) {
	down := errors.New("the API server is down")
	server, now := &authorizer{}, clocktesting.NewFakeClock(time.Now())
	cached := newReviews(server, now)
	for _, step := range []struct {
		name      string
		after     time.Duration
		allowed   bool
		err       error
		want      bool
		wantCalls int
	}{
		{name: "a failed first review confirms nothing", err: down, wantCalls: 1},
		{name: "a failure is not retried at once", allowed: true, wantCalls: 1},
		{name: "a denial", after: deniedTTL, wantCalls: 2},
		{name: "a denial is cached", allowed: true, wantCalls: 2},
		{name: "a late binding is seen in seconds", after: deniedTTL, allowed: true, want: true, wantCalls: 3},
		{name: "a confirmation is cached for longer", after: deniedTTL, want: true, wantCalls: 3},
		{name: "a confirmation outlasts a failure", after: allowedTTL, err: down, want: true, wantCalls: 4},
		{name: "a denial ends it", after: deniedTTL, wantCalls: 5},
	} {
		now.Step(step.after)
		server.allowed, server.err = step.allowed, step.err
		got := cached.allows(t.Context(), types.NamespacedName{Namespace: "tenant", Name: "operator"})
		if got != step.want || server.calls != step.wantCalls {
			t.Errorf("%s: got %t after %d reviews, want %t after %d", step.name, got, server.calls, step.want, step.wantCalls)
		}
	}

	now.Step(allowedTTL)
	cached.keepOnly(nil)
	if len(cached.results) > 0 {
		t.Errorf("results outlive their Deployments: %v", cached.results)
	}
}
