// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build !linux

package machine

import (
	"context"
	"errors"
	"runtime"
)

var errUnsupported = errors.New("the sandbox needs Linux namespaces, and this is " + runtime.GOOS + ": use a Linux VM")

// Check says why this host cannot run machines.
func Check() error { return errUnsupported }

// Init needs Linux.
func Init() error { return errUnsupported }

// Start needs Linux.
func (Machine) Start(context.Context, Options) (*Boot, error) { return nil, errUnsupported }

// Stop has nothing to stop.
func (Machine) Stop(context.Context) error { return nil }

// InNetwork needs Linux.
func (Machine) InNetwork(func() error) error { return errUnsupported }

// Exec needs Linux.
func (Machine) Exec(Shell, []string) error { return errUnsupported }

func startTime(int) (uint64, error) { return 0, errUnsupported }
