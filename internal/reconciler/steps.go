// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package reconciler

import (
	"cmp"
	"time"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Steps gathers the results of steps that do not hold each other up.
type Steps struct {
	retry   time.Duration
	failure error
}

// Note records when a step wants to run again, where zero means never, and how it ended.
func (s *Steps) Note(retry time.Duration, err error) {
	s.retry, s.failure = verdict.Sooner(s.retry, retry), cmp.Or(s.failure, err)
}

// End returns how a Pass ends after the steps: with their first error or else with otherwise, which may be nil,
// and in time for the earliest of them to run again.
func (s *Steps) End(otherwise error) error {
	err := cmp.Or(s.failure, otherwise, error(verdict.OK(meta.ReasonServing, "done")))
	if v := verdict.Of(err); v.State != verdict.Failing && !kube.IsStale(err) {
		return v.Retry(s.retry)
	}
	return err
}
