// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package inspect

import (
	"fmt"
	"strings"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Health is how one thing stands.
type Health string

// The degrees of health.
const (
	OK Health = "ok"
	// Waiting needs only time.
	Waiting Health = "waiting"
	// Broken needs someone to act.
	Broken Health = "broken"
	// Warning harms nothing yet.
	Warning Health = "warning"
	// Unknown could not be looked at.
	Unknown Health = "unknown"
)

// Finding is what there is to say about one thing.
type Finding struct {
	Health Health `json:"health"`
	// Reason is set if something is waiting or broken. docs/status.md lists them.
	Reason meta.Reason `json:"reason,omitempty"`
	Detail string      `json:"detail,omitempty"`
	Fix    string      `json:"fix,omitempty"`
}

func fine(format string, args ...any) Finding {
	return Finding{Health: OK, Detail: fmt.Sprintf(format, args...)}
}

func hidden(kind string) Finding {
	return Finding{Health: Unknown, Detail: "you may not list " + kind}
}

func broken(reason meta.Reason, format string, args ...any) Finding {
	return findingOf(verdict.Stall(reason, format, args...))
}

// findingOf relies on the form of the operator's messages: the fault, a semicolon, the fix.
func findingOf(v verdict.Verdict) Finding {
	switch {
	case v.IsReady():
		return Finding{Health: OK, Detail: v.Message}
	case v.Reason == "":
		return Finding{Health: Waiting, Reason: meta.ReasonConfigPending, Detail: "the operator has not reported on it yet"}
	}
	f := Finding{Health: Broken, Reason: v.Reason}
	if f.Detail, f.Fix, _ = strings.Cut(v.Message, "; "); v.State == verdict.Progressing {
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
