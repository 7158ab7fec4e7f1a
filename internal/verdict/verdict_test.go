// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package verdict_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

func TestOfFindsAWrappedVerdictAndRetriesAnythingElse(t *testing.T) {
	g := NewWithT(t)
	stall := verdict.Stall(meta.ReasonInvalid, "bad %s", "tag")
	g.Expect(verdict.Of(fmt.Errorf("context: %w", stall))).To(Equal(stall))
	g.Expect(verdict.Of(errors.New("100% broken"))).To(Equal(
		verdict.Verdict{State: verdict.Failing, Reason: meta.ReasonRetrying, Message: "100% broken"}))
}

func TestRetryKeepsTheSoonerDelay(t *testing.T) {
	for _, c := range []struct{ first, second, want time.Duration }{
		{0, 0, 0}, {0, 2, 2}, {2, 0, 2}, {1, 2, 1}, {2, 1, 1}, {0, -1, 0}, {2, -1, 2},
	} {
		NewWithT(t).Expect(verdict.Verdict{}.Retry(c.first).Retry(c.second).RetryAfter).To(Equal(c.want), "%v", c)
	}
}
