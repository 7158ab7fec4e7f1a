// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

const parallelism = 16

// Each calls do for every item, several at a time, and returns their errors by position.
func Each[T any](items []T, do func(T) error) []error {
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(parallelism)
	for i, item := range items {
		group.Go(func() error {
			errs[i] = do(item)
			return nil
		})
	}
	_ = group.Wait()
	return errs
}

// All is Each for a caller that needs only the first error.
func All[T any](items []T, do func(T) error) error {
	for _, err := range Each(items, do) {
		if err != nil {
			return err
		}
	}
	return nil
}

// OldestFirst returns pointers to items, by age and then by name, which is how clashes between them are settled.
func OldestFirst[T any, P Pointer[T]](items []T) []P {
	sorted := make([]P, len(items))
	for i := range items {
		sorted[i] = &items[i]
	}
	slices.SortFunc(sorted, func(a, b P) int {
		return cmp.Or(
			a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
			cmp.Compare(a.GetNamespace(), b.GetNamespace()),
			cmp.Compare(a.GetName(), b.GetName()),
		)
	})
	return sorted
}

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
	if v := verdict.Of(err); v.State != verdict.Failing && !IsStale(err) {
		return v.Retry(s.retry)
	}
	return err
}
