// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package resilience

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

const adminAPI = "/api/v2/"

var decoder = serializer.NewCodecFactory(api.NewScheme()).UniversalDeserializer()

// write identifies a request that changes something, in terms that are the same from one run to the next.
type write struct {
	method string
	// resource is as in "services/status", or starts with "tailnet " for the admin API.
	resource string
	// name is, for a key or a device, the key's description.
	name string
}

func (w write) String() string { return w.method + " " + w.resource + " " + w.name }

// inEveryRun reports whether any run has to make the write. Whether others are made, such as a passing status or a
// Pod's stamp, depends on timing.
func (w write) inEveryRun() bool {
	switch w.resource {
	case "statefulsets", "serviceaccounts", "rolebindings", "tailscaleservices":
		return true
	case "secrets":
		return w.method == http.MethodPost || w.method == http.MethodDelete
	}
	return strings.HasPrefix(w.resource, "tailnet ")
}

// writeOf returns the write that a request is, if any. Events and access tokens do not count: nothing reads them back,
// so a crash after one is a crash after the write before it.
func writeOf(r *http.Request, tailnet *faketailnet.Tailnet) (write, bool) {
	if r.Method == http.MethodGet || path.Base(r.URL.Path) == "events" || strings.HasPrefix(r.URL.Path, adminAPI+"oauth/") {
		return write{}, false
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // The manager was killed while it sent this.
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if rest, ok := strings.CutPrefix(r.URL.Path, adminAPI); ok {
		w := splitPath(r.Method, strings.TrimPrefix(rest, "tailnet/-/"))
		w.resource = "tailnet " + w.resource
		var minted struct{ Description string }
		if w.name == "" && json.Unmarshal(body, &minted) == nil {
			w.name = minted.Description
		}
		for _, key := range tailnet.Keys() {
			if w.name == key.ID || w.name == key.DeviceID {
				w.name = key.Description
			}
		}
		return w, true
	}

	_, rest, _ := strings.Cut(strings.Replace(r.URL.Path, "/v1alpha1/", "/v1/", 1), "/v1/")
	if strings.HasPrefix(rest, "namespaces/") {
		rest = strings.SplitN(rest, "/", 3)[2]
	}
	w := splitPath(r.Method, rest)
	if r.Method == http.MethodPost {
		decoded, _, _ := decoder.Decode(body, nil, nil)
		if created, ok := decoded.(client.Object); ok {
			w.name = created.GetName()
		}
	}
	return w, true
}

// splitPath reads "RESOURCE[/NAME[/SUBRESOURCE]]".
func splitPath(method, text string) write {
	resource, rest, _ := strings.Cut(text, "/")
	name, subresource, _ := strings.Cut(rest, "/")
	return write{method: method, resource: path.Join(resource, subresource), name: name}
}
