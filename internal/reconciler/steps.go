// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package reconciler

import (
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Steps collects the results of independent steps, so that one that fails does not stop the others.
type Steps struct {
	retry time.Duration
	errs  []error
}

// Note records when a step wants to run again, where zero means never, and its error, which may be nil.
func (s *Steps) Note(retry time.Duration, err error) {
	s.retry = verdict.Sooner(s.retry, retry)
	if err != nil {
		s.errs = append(s.errs, err)
	}
}

// Retry returns the earliest delay that a step asked for, or zero.
func (s *Steps) Retry() time.Duration { return s.retry }

// Err returns the errors of the steps so far, combined by kube.FirstError.
func (s *Steps) Err() error { return kube.FirstError(s.errs...) }

// End returns the result of a Pass: v if every step succeeded, and otherwise their errors, combined by kube.FirstError.
// In both cases the verdict has the earliest retry that a step asked for, unless v is a fault, which has its own.
func (s *Steps) End(v verdict.Verdict) (verdict.Verdict, error) {
	switch {
	case len(s.errs) > 0:
		return verdict.RetryIn(s.retry), s.Err()
	case v.State == verdict.Failing:
		return v, nil
	}
	return v.Retry(s.retry), nil
}
