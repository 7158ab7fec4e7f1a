// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package scale

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path"
	"sync"

	"github.com/felixge/httpsnoop"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// meter counts, from outside, what an operator writes to the API server.
type meter struct {
	mu     sync.Mutex
	writes map[string]int
	bytes  int64
}

var requests = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// uncounted are the writes that an idle operator makes, or that store nothing.
var uncounted = sets.New("leases", "tokenreviews", "subjectaccessreviews", "serviceaccounts/token")

func (m *meter) wrap(apiServer http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, _ := requests.NewRequestInfo(r) // It returns what it has made out, even on failure.
		resource := path.Join(info.Resource, info.Subresource)
		if r.Method == http.MethodGet || uncounted.Has(resource) {
			apiServer.ServeHTTP(w, r)
			return
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler) // The operator was stopped while it sent this.
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		kind := info.Verb + " " + resource
		if code := httpsnoop.CaptureMetrics(apiServer, w, r).Code; code >= http.StatusBadRequest {
			kind += fmt.Sprintf(" (%d)", code)
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.writes[kind]++
		m.bytes += int64(len(body))
	})
}

// take returns the writes by kind and their bytes, and starts again from zero.
func (m *meter) take() (map[string]int, int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	writes, size := m.writes, m.bytes
	m.writes, m.bytes = map[string]int{}, 0
	return writes, size
}
