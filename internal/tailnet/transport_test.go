// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tailnet_test

import (
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

func TestNoCallIsMadeBeforeRetryAfter(t *testing.T) {
	r := newRig(t)
	r.api.Inject(faketailnet.Fault{Route: faketailnet.RouteCreateKey, Times: 1, Status: 429, RetryAfter: 2 * time.Second})
	start := time.Now()
	err := r.mint()
	r.Expect(err).To(beVerdict(verdict.Progressing, meta.ReasonRateLimited, "HTTP 429"))
	r.Expect(verdict.Of(err).RetryAfter).To(BeNumerically(">=", time.Second))

	r.Eventually(r.mint).WithTimeout(30 * time.Second).WithPolling(100 * time.Millisecond).Should(Succeed())
	r.Expect(time.Since(start)).To(BeNumerically(">=", 2*time.Second))
	r.Expect(r.api.Calls(faketailnet.RouteCreateKey)).To(Equal(2))
}

func TestARateLimitWithNoRetryAfterHoldsOtherCallsToo(t *testing.T) {
	r := newRig(t)
	r.api.Inject(faketailnet.Fault{Times: 1, Status: 429})
	r.Expect(r.mint()).To(beVerdict(verdict.Progressing, meta.ReasonRateLimited, "HTTP 429"))
	r.Expect(r.client().DeleteDevice(r.ctx, "n1")).To(beVerdict(verdict.Progressing, meta.ReasonRateLimited, "HTTP 429"))
	r.Expect(r.api.Calls()).To(Equal(1))
}

func TestABurstIsSpreadOut(t *testing.T) {
	start := time.Now()
	r := newRig(t)
	for range 75 {
		r.Expect(r.mint()).To(Succeed())
	}
	r.Expect(time.Since(start)).To(BeNumerically(">=", 500*time.Millisecond))
}

func TestAnErrorPageKeepsItsStatus(t *testing.T) {
	r := newRig(t)
	for _, route := range []faketailnet.Route{faketailnet.RouteToken, faketailnet.RouteCreateKey} {
		r.api.Inject(faketailnet.Fault{Route: route, Times: 1, Status: 502, HTML: true})
		r.Expect(r.mint()).To(beVerdict(verdict.Failing, meta.ReasonTailnetUnavailable, "Bad Gateway (HTTP 502)"))
	}
	r.Expect(r.mint()).To(Succeed())
}

func TestAHangingCallTimesOut(t *testing.T) {
	t.Parallel()
	// Each case takes ten seconds, so they run in goroutines, which unlike parallel
	// subtests are not limited by the number of cores.
	var waits sync.WaitGroup
	for _, route := range []faketailnet.Route{faketailnet.RouteToken, faketailnet.RouteCreateKey} {
		waits.Go(func() {
			t.Run(string(route), func(t *testing.T) {
				r := newRig(t)
				r.api.Inject(faketailnet.Fault{Route: route, Times: 1, Hang: true})
				r.Expect(r.mint()).To(beVerdict(verdict.Failing, meta.ReasonTailnetUnavailable, "did not answer within 10s"))
				r.Expect(r.mint()).To(Succeed())
			})
		})
	}
	waits.Wait()
}

func TestOnceACallHasHungOnlyAFewWaitAtATime(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	recovered := r.api.Inject(faketailnet.Fault{Route: faketailnet.RouteCreateKey, Hang: true})
	timedOut := beVerdict(verdict.Failing, meta.ReasonTailnetUnavailable, "did not answer")
	r.Expect(r.mint()).To(timedOut)

	const callers, waiting = 16, 4
	results := make(chan error, callers)
	for range callers {
		go func() { results <- r.mint() }()
	}
	for range callers - waiting {
		r.Expect(<-results).To(timedOut)
	}
	r.Eventually(r.api.Calls).WithArguments(faketailnet.RouteCreateKey).WithTimeout(5 * time.Second).Should(Equal(1 + waiting))
	recovered()
	for range waiting {
		r.Expect(<-results).To(Succeed())
	}
}

func TestAnOutageIsDescribedTheSameEachTime(t *testing.T) {
	r := newRig(t)
	r.server.Close()
	err := r.mint()
	r.Expect(err).To(beVerdict(verdict.Failing, meta.ReasonTailnetUnavailable, "cannot be reached"))
	r.Expect(r.mint()).To(Equal(err))
}

func TestA404FromTheTokenCallDoesNotMeanThatADeviceIsGone(t *testing.T) {
	r := newRig(t)
	r.api.Inject(faketailnet.Fault{Route: faketailnet.RouteToken, Status: 404})
	r.Expect(r.client().DeleteDevice(r.ctx, "n1")).To(beVerdict(verdict.Stalled, meta.ReasonTailnetRefused, "check the credentials"))
}

func TestAGateways404DoesNotMeanThatADeviceIsGone(t *testing.T) {
	r := newRig(t)
	device := r.api.PutDevice("web", tags...)
	r.api.Inject(faketailnet.Fault{Route: faketailnet.RouteDeleteDevice, Status: 404, HTML: true})
	r.Expect(r.client().DeleteDevice(r.ctx, device.ID)).To(beVerdict(verdict.Failing, meta.ReasonTailnetUnavailable, "HTTP 404"))
}
