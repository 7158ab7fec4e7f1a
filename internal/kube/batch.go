// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"cmp"
	"slices"

	"golang.org/x/sync/errgroup"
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

// All is Each with the errors combined by FirstError.
func All[T any](items []T, do func(T) error) error { return FirstError(Each(items, do)...) }

// OldestFirst returns pointers to items, sorted by age and then by name. That order settles conflicts between objects.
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
