// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"errors"
)

// errorList is several errors, of which only the first is visible to errors.Is and errors.As.
type errorList struct{ errs []error }

func (l *errorList) Error() string { return l.errs[0].Error() }
func (l *errorList) Unwrap() error { return l.errs[0] }

// FirstError returns an error that behaves as the first non-nil one of errs, or nil if there is none. The others stay
// available to AllErrors, so that they can be logged. With errors.Join, a conflict anywhere in the list would make the
// whole list count as a conflict, and the message in a status would grow with every error.
func FirstError(errs ...error) error {
	var list []error
	for _, err := range errs {
		list = append(list, AllErrors(err)...)
	}
	switch len(list) {
	case 0:
		return nil
	case 1:
		return list[0]
	}
	return &errorList{list}
}

// AllErrors returns err, followed by the errors that FirstError has kept behind it.
func AllErrors(err error) []error {
	if err == nil {
		return nil
	}
	if list, ok := errors.AsType[*errorList](err); ok {
		return append([]error{err}, list.errs[1:]...)
	}
	return []error{err}
}
