// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package inspect

import (
	"fmt"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Health is the state of one thing.
type Health string

// The values of Health.
const (
	OK Health = "ok"
	// Waiting needs only time.
	Waiting Health = "waiting"
	// Broken needs someone to act.
	Broken Health = "broken"
	// Warning does no harm yet.
	Warning Health = "warning"
	// Unknown could not be checked.
	Unknown Health = "unknown"
)

// Finding is the result of checking one thing.
type Finding struct {
	Health Health `json:"health"`
	// Reason is set if something is waiting or broken. docs/status.md lists them.
	Reason meta.Reason `json:"reason,omitempty"`
	Detail string      `json:"detail,omitempty"`
	Fix    string      `json:"fix,omitempty"`

	// quoted is set if Detail is a whole message of the operator, which includes the operator's own advice.
	quoted bool
}

// message returns the problem and its fix as one line.
func (f Finding) message() string {
	if f.quoted || f.Fix == "" {
		return f.Detail
	}
	return f.Detail + "; " + f.Fix
}

func fine(format string, args ...any) Finding {
	return Finding{Health: OK, Detail: fmt.Sprintf(format, args...)}
}

func hidden(kind string) Finding {
	return Finding{Health: Unknown, Detail: "you may not list " + kind}
}

func waiting(reason meta.Reason, format string, args ...any) Finding {
	return Finding{Health: Waiting, Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

func broken(reason meta.Reason, format string, args ...any) Finding {
	return Finding{Health: Broken, Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

func (f Finding) withFix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// findingOf shows the operator's message whole, and chooses the fix by the reason. The plugin and the operator are
// released separately, so the plugin must not depend on how a message is worded.
func findingOf(v verdict.Verdict) Finding {
	switch {
	case v.IsReady():
		return Finding{Health: OK, Detail: v.Message}
	case v.Reason == "":
		return waiting(meta.ReasonConfigPending, "the operator has not reported on it yet")
	}
	f := Finding{Health: Broken, Reason: v.Reason, Detail: v.Message, Fix: fixes[v.Reason], quoted: true}
	if v.State == verdict.Progressing {
		f.Health = Waiting
	}
	return f
}

// judged returns the finding of an error that may be a verdict, or otherwise if it is nil.
func judged(err error, otherwise Finding) Finding {
	if err != nil {
		return findingOf(verdict.Of(err))
	}
	return otherwise
}
