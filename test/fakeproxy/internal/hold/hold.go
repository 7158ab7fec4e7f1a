// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package hold records which steps of which Pods a test has paused.
package hold

import (
	"strings"
	"sync"
)

// Stage is a step in a proxy's life that can be paused.
type Stage string

// The stages; package fakeproxy describes them.
const (
	Login        Stage = "login"
	Registration Stage = "registration"
	Config       Stage = "config"
	Certificates Stage = "certificates"
	Logout       Stage = "logout"
	Termination  Stage = "termination"
)

// Selects reports whether name selects the Pod. It is a Pod's name, a StatefulSet's name, or empty for all Pods.
func Selects(name, pod string) bool {
	return name == "" || name == pod || name == pod[:max(strings.LastIndexByte(pod, '-'), 0)]
}

type entry struct {
	stage Stage
	name  string
}

// Set is the holds in force. The zero value is empty.
type Set struct{ entries sync.Map }

// Add pauses a stage for the Pods that name selects.
func (s *Set) Add(stage Stage, name string) { s.entries.Store(entry{stage, name}, nil) }

// Remove undoes Add.
func (s *Set) Remove(stage Stage, name string) { s.entries.Delete(entry{stage, name}) }

// Has reports whether a stage is paused for the Pod.
func (s *Set) Has(stage Stage, pod string) bool {
	for key := range s.entries.Range {
		if e := key.(entry); e.stage == stage && Selects(e.name, pod) {
			return true
		}
	}
	return false
}
