// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package verdict describes the state of an object in one value, from which the operator derives conditions, an Event,
// a log line and the time of the next pass.
package verdict

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
)

// State is the kind of a Verdict.
type State int

const (
	// Progressing needs only time.
	Progressing State = iota
	// Failing is an unexpected fault that may be temporary.
	Failing
	// Stalled needs someone to act.
	Stalled
	// Ready means that the object works.
	Ready
)

func (s State) String() string { return [...]string{"Progressing", "Failing", "Stalled", "Ready"}[s] }

// Patience is how long a routine wait has to last before it is reported.
const Patience = 10 * time.Second

// PatienceBehind is Patience for an object while others of its kind wait too. In a burst each waits its turn, and reports of
// those waits would be writes that make them longer.
func PatienceBehind(others int) time.Duration {
	return min(Patience+time.Duration(others)*100*time.Millisecond, 2*time.Minute)
}

// Verdict is the state of an object and the reason for it. A message names what is wrong and how to fix it.
type Verdict struct {
	State   State
	Reason  meta.Reason
	Message string
	// RetryAfter is when to look again, for causes that no watch reports. Zero means never.
	RetryAfter time.Duration
}

// OK returns a Ready verdict.
func OK(reason meta.Reason, format string, args ...any) Verdict {
	return Verdict{State: Ready, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Wait returns a Progressing verdict.
func Wait(reason meta.Reason, format string, args ...any) Verdict {
	return Verdict{State: Progressing, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Fail returns a Failing verdict. Unless it is given a RetryAfter, it is retried with backoff.
func Fail(reason meta.Reason, format string, args ...any) Verdict {
	return Verdict{State: Failing, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Stall returns a Stalled verdict.
func Stall(reason meta.Reason, format string, args ...any) Verdict {
	return Verdict{State: Stalled, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// RetryIn returns a value that says nothing about the object, and only asks for another pass after d.
func RetryIn(d time.Duration) Verdict { return Verdict{RetryAfter: d} }

// Of returns the verdict that err wraps. Any other error is a fault to retry, and nil gives the zero verdict.
func Of(err error) Verdict {
	if err == nil {
		return Verdict{}
	}
	if v, ok := errors.AsType[Verdict](err); ok {
		return v
	}
	return Fail(meta.ReasonRetrying, "%v", err)
}

// Resolve returns the verdict to report for work that returned v and err. An error takes precedence over v. It keeps
// the retry delay of v unless it is a fault, which has its own delay or is retried with backoff.
func Resolve(v Verdict, err error) Verdict {
	if err == nil {
		return v
	}
	failure := Of(err)
	if failure.State == Failing {
		return failure
	}
	return failure.Retry(v.RetryAfter)
}

// Error lets a function return the reason why it could not finish as an error. Never return a Ready verdict that way.
func (v Verdict) Error() string { return v.Message }

// IsReady reports whether the object works.
func (v Verdict) IsReady() bool { return v.State == Ready }

// IsRoutine reports whether v is a wait that every object goes through, and that is usually over in a moment.
func (v Verdict) IsRoutine() bool {
	return v.State == Progressing && slices.Contains([]meta.Reason{
		meta.ReasonConfigPending, meta.ReasonCertificatePending, meta.ReasonWithdrawing, meta.ReasonProxyStarting, meta.ReasonProxyStopping,
	}, v.Reason)
}

// Retry returns v with a RetryAfter of at most d. A zero d changes nothing.
func (v Verdict) Retry(d time.Duration) Verdict {
	v.RetryAfter = Sooner(v.RetryAfter, d)
	return v
}

// Sooner returns the shorter of two retry delays, where zero means never.
func Sooner(a, b time.Duration) time.Duration {
	if a <= 0 || (b > 0 && b < a) {
		return max(b, 0)
	}
	return a
}

// Warning is a problem that does not stop the object from working.
type Warning struct {
	Reason  meta.Reason
	Message string
}

// Warnings is a list of warnings.
type Warnings []Warning

// Add appends a warning.
func (w *Warnings) Add(reason meta.Reason, format string, args ...any) {
	*w = append(*w, Warning{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// Messages returns the text of each warning.
func (w Warnings) Messages() []string {
	var messages []string
	for _, warning := range w {
		messages = append(messages, warning.Message)
	}
	return messages
}
