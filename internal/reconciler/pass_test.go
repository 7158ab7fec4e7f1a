// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package reconciler_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

func TestResultBacksOffOnlyForFaults(t *testing.T) {
	g := NewWithT(t)
	g.Expect(reconciler.Result(nil)).To(BeZero())
	g.Expect(reconciler.Result(verdict.Stall(meta.ReasonInvalid, "invalid"))).To(BeZero())
	g.Expect(reconciler.Result(verdict.OK(meta.ReasonServing, "up").Retry(time.Hour))).To(HaveField("RequeueAfter", time.Hour))
	g.Expect(reconciler.Result(verdict.Fail(meta.ReasonRetrying, "down").Retry(time.Hour))).To(HaveField("RequeueAfter", time.Hour))
	conflict := fmt.Errorf("update: %w", apierrors.NewConflict(schema.GroupResource{}, "web", errors.New("stale")))
	g.Expect(reconciler.Result(conflict)).To(HaveField("RequeueAfter", Not(BeZero())))

	for _, fault := range []error{errors.New("down"), verdict.Fail(meta.ReasonTailnetUnavailable, "down")} {
		g.Expect(reconciler.Result(fault)).Error().To(MatchError(fault))
	}
}
