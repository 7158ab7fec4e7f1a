// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package faketailnet_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

func TestFaultHitsItsRouteSoManyTimes(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.tailnet.Inject(faketailnet.Fault{Route: faketailnet.RouteCreateKey, Times: 2})
	r.Expect(r.api.Devices().List(ctx)).To(BeEmpty())
	for range 2 {
		r.Expect(errOf(r.api.Keys().Create(ctx, keyRequest(proxyTag)))).To(failWith(http.StatusInternalServerError))
	}
	r.Expect(errOf(r.api.Keys().Create(ctx, keyRequest(proxyTag)))).To(Succeed())
	r.Expect(r.tailnet.Keys()).To(HaveLen(1))

	r.Expect(r.tailnet.CallsByRoute()).To(Equal(map[faketailnet.Route]int{
		faketailnet.RouteToken: 1, faketailnet.RouteListDevices: 1, faketailnet.RouteCreateKey: 3,
	}))
	r.tailnet.ResetCalls()
	r.Expect(r.tailnet.Calls()).To(BeZero())
}

func TestRateLimitPage(t *testing.T) {
	r := newRig(t)
	r.tailnet.Inject(faketailnet.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Millisecond, HTML: true})
	response := httptest.NewRecorder()
	r.tailnet.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/api/v2/oauth/token", nil))
	r.Expect(response).To(HaveHTTPStatus(http.StatusTooManyRequests))
	r.Expect(response).To(HaveHTTPHeaderWithValue("Retry-After", "1"))
	r.Expect(response).To(HaveHTTPBody(HavePrefix("<html>")))

	r.tailnet.ClearFaults()
	r.Expect(r.api.Devices().List(t.Context())).To(BeEmpty())
}

func TestLostReply(t *testing.T) {
	r := newRig(t)
	r.tailnet.Inject(faketailnet.Fault{Route: faketailnet.RouteCreateKey, LoseReply: true})
	r.Expect(errOf(r.api.Keys().Create(t.Context(), keyRequest(proxyTag)))).To(MatchError(ContainSubstring("EOF")))
	r.Expect(r.tailnet.Keys(faketailnet.KeyLive)).To(HaveLen(1))
}

func TestHang(t *testing.T) {
	r := newRig(t)
	release := r.tailnet.Inject(faketailnet.Fault{Route: faketailnet.RouteCreateKey, Hang: true})
	done := make(chan error, 1)
	go func() { done <- errOf(r.api.Keys().Create(t.Context(), keyRequest(proxyTag))) }()
	r.Eventually(r.tailnet.Calls, time.Minute).WithArguments(faketailnet.RouteCreateKey).Should(Equal(1))
	r.Consistently(done).ShouldNot(Receive())
	r.Expect(r.tailnet.Keys()).To(BeEmpty())

	release()
	r.Eventually(done, time.Minute).Should(Receive(Succeed()))
}

func TestLatency(t *testing.T) {
	r := newRig(t)
	r.tailnet.SetLatency(time.Hour)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	r.Expect(errOf(r.administrator().Devices().List(ctx))).To(MatchError(context.DeadlineExceeded))
}
