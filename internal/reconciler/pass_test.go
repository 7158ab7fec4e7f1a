// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package reconciler_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

func TestResultBacksOffOnlyForFaults(t *testing.T) {
	g := NewWithT(t)
	g.Expect(reconciler.Result(verdict.Verdict{}, nil)).To(BeZero())
	g.Expect(reconciler.Result(verdict.Stall(meta.ReasonInvalid, "invalid"), nil)).To(BeZero())
	g.Expect(reconciler.Result(verdict.OK(meta.ReasonServing, "up").Retry(time.Hour), nil)).To(HaveField("RequeueAfter", time.Hour))
	g.Expect(reconciler.Result(verdict.Fail(meta.ReasonRetrying, "down").Retry(time.Hour), nil)).To(HaveField("RequeueAfter", time.Hour))
	g.Expect(reconciler.Result(verdict.Verdict{}, fmt.Errorf("update: %w", errConflict))).To(HaveField("RequeueAfter", Not(BeZero())))

	for _, fault := range []error{errors.New("down"), verdict.Fail(meta.ReasonTailnetUnavailable, "down")} {
		g.Expect(reconciler.Result(verdict.Verdict{}, fault)).Error().To(MatchError(fault))
	}
}

var (
	none        verdict.Verdict
	serving     = verdict.OK(meta.ReasonServing, "up")
	refused     = verdict.Stall(meta.ReasonRejected, "quota").Retry(time.Minute)
	invalid     = verdict.Stall(meta.ReasonInvalid, "typo")
	errConflict = apierrors.NewConflict(schema.GroupResource{}, "web", errors.New("stale"))
	errDown     = errors.New("down")
)

func TestResultRetriesForEveryError(t *testing.T) {
	for name, c := range map[string]struct {
		verdict verdict.Verdict
		err     error
		after   time.Duration
		backoff bool
	}{
		"a delay alone":                    {verdict: verdict.RetryIn(time.Second), after: time.Second},
		"a refusal":                        {err: refused, after: time.Minute},
		"a refusal and an earlier delay":   {verdict: verdict.RetryIn(time.Second), err: refused, after: time.Second},
		"a fault ignores the delay":        {verdict: serving.Retry(time.Hour), err: errDown, backoff: true},
		"a failing verdict":                {verdict: verdict.Fail(meta.ReasonRetrying, "down"), backoff: true},
		"a refusal behind a lasting stall": {err: kube.FirstError(invalid, refused), after: time.Minute},
		"a fault behind a lasting stall":   {err: kube.FirstError(invalid, errDown), backoff: true},
		"a conflict behind a refusal":      {err: kube.FirstError(refused, errConflict), after: time.Minute},
	} {
		result, err := reconciler.Result(c.verdict, c.err)
		if result.RequeueAfter != c.after || (err != nil) != c.backoff {
			t.Errorf("%s: got %v and error %v", name, result.RequeueAfter, err)
		}
	}
}

func TestTheWrapperLogsEachChangeOnce(t *testing.T) {
	type step struct {
		key     string
		verdict verdict.Verdict
		err     error
		// want has a part of each line at the default level.
		want []string
	}
	starting := verdict.Wait(meta.ReasonProxyStarting, "starting")
	for name, steps := range map[string][]step{
		"a stalled error that no status shows": {
			{err: refused, want: []string{"quota"}}, {err: refused.Retry(time.Second)}, {want: []string{"no longer applies"}}, {},
			{err: refused, want: []string{"quota"}},
		},
		"a new object":                        {{verdict: starting}, {verdict: serving, want: []string{"up"}}, {verdict: serving.Retry(time.Hour)}, {}},
		"an object that is Ready at start-up": {{verdict: serving}, {verdict: invalid, want: []string{"typo"}}, {verdict: starting, want: []string{"starting"}}},
		"conflicts and delays":                {{verdict: invalid, want: []string{"typo"}}, {err: errConflict}, {verdict: verdict.RetryIn(time.Second)}, {verdict: invalid}},
		"two keys":                            {{key: "a", verdict: invalid, want: []string{"typo"}}, {key: "b", verdict: invalid, want: []string{"typo"}}},
		"several errors": {
			{err: kube.FirstError(invalid, refused, refused), want: []string{"typo", "quota"}}, {err: kube.FirstError(invalid, refused)},
		},
		"a refusal behind a conflict": {{err: kube.FirstError(errConflict, refused), want: []string{"quota"}}, {err: kube.FirstError(errConflict, refused)}},
		"success as an error":         {{err: serving, want: []string{"internal error"}}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var lines []string
			var current step
			ctx := log.IntoContext(t.Context(), funcr.New(func(_, line string) { lines = append(lines, line) }, funcr.Options{}))
			wrapper := reconciler.New(func(context.Context, reconcile.Request) (verdict.Verdict, error) { return current.verdict, current.err })
			for i, s := range steps {
				current, lines = s, nil
				var request reconcile.Request
				request.Name = s.key
				_, _ = wrapper.Reconcile(ctx, request)
				g.Expect(lines).To(HaveLen(len(s.want)), "step %d", i)
				for j, part := range s.want {
					g.Expect(lines[j]).To(ContainSubstring(part), "step %d", i)
				}
			}
		})
	}
}

func TestStepsKeepEveryErrorAndTheEarliestRetry(t *testing.T) {
	g := NewWithT(t)
	var steps reconciler.Steps
	g.Expect(steps.End(none)).To(BeZero())
	steps.Note(time.Hour, nil)
	steps.Note(time.Second, nil)
	g.Expect(steps.End(serving)).To(Equal(serving.Retry(time.Second)))

	steps.Note(0, refused)
	steps.Note(0, kube.FirstError(errDown, invalid))
	v, err := steps.End(serving)
	g.Expect(verdict.Resolve(v, err)).To(Equal(refused.Retry(time.Second)))
	g.Expect(kube.AllErrors(err)).To(HaveExactElements(MatchError(refused), MatchError(errDown), MatchError(invalid)))
}
