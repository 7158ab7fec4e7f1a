// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package echo

import (
	"io"
	"net/http"
)

// BulkPath is for measuring throughput. A GET of it never ends, and any other request's body is thrown away.
const BulkPath = "/.bulk"

func serveBulk(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		_, _ = io.Copy(io.Discard, r.Body) // The client ends it by hanging up.
		return
	}
	for zeros := make([]byte, 128<<10); ; {
		if _, err := w.Write(zeros); err != nil {
			return
		}
	}
}
