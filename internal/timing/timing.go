// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package timing lets the envtest suites shorten the operator's retry periods and delays. They run the manager as a
// process, so they cannot give it a fake clock.
package timing

import "time"

// testSpeedup keeps every shortened wait longer than a pass takes on a busy machine.
const testSpeedup = 5

// TestBuildFlag is the linker flag that makes a manager with shortened waits. A released manager has no way to get them.
const TestBuildFlag = "-X=github.com/tailnet-operator/tailnet-operator/internal/timing.build=test"

var build string

// Scaled returns d, or InTests(d) in a manager that was linked with TestBuildFlag. Use it for retry periods and delays. Do
// not use it for a time-out, or for a wait that protects a device or a healthy Pod, because a slow machine would then
// change the outcome.
func Scaled(d time.Duration) time.Duration {
	if build == "test" {
		return InTests(d)
	}
	return d
}

// InTests returns how long a wait of Scaled(d) lasts in the manager that the envtest suites run.
func InTests(d time.Duration) time.Duration { return d / testSpeedup }
