// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tailnet

import (
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/metrics"
)

// resource extracts the resource type from a request path. The whole path, with its
// IDs and names, is unfit for a metric label.
var resource = regexp.MustCompile(`/api/v2/(?:tailnet/[^/]+/)?(?:vip-)?(oauth|key|device|service)`)

// metered counts and times the calls that reach the network.
type metered struct {
	base    http.RoundTripper
	tailnet string
}

func (m metered) RoundTrip(request *http.Request) (*http.Response, error) {
	about, code, start := "other", "none", time.Now()
	if match := resource.FindStringSubmatch(request.URL.Path); match != nil {
		about = match[1]
	}
	response, err := m.base.RoundTrip(request)
	if err == nil {
		code = strconv.Itoa(response.StatusCode)
	}
	metrics.AdminLatency.WithLabelValues(m.tailnet, about).Observe(time.Since(start).Seconds())
	metrics.AdminRequests.WithLabelValues(m.tailnet, about, request.Method, code).Inc()
	return response, err
}
