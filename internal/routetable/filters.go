// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package routetable

import "strings"

// Filters change a request or its response.
type Filters struct {
	Request  Headers   `json:"request,omitzero"`
	Response Headers   `json:"response,omitzero"`
	Redirect *Redirect `json:"redirect,omitempty"`
	Rewrite  *Rewrite  `json:"rewrite,omitempty"`
	Mirrors  []Mirror  `json:"mirrors,omitempty"`
	CORS     *CORS     `json:"cors,omitempty"`
}

// Headers edits headers.
type Headers struct {
	Set    []Header `json:"set,omitempty"`
	Add    []Header `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

// Header is a header's name and value.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// IsIdentityHeader reports whether only the router may send a request header to a backend. Many servers read an
// underscore in a name as a dash.
func IsIdentityHeader(name string) bool {
	const word = "tailscale"
	return len(name) > len(word) && strings.EqualFold(name[:len(word)], word) && !isAlphanumeric(name[len(word)])
}

func isAlphanumeric(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

// Replaces says which part of a path is replaced.
type Replaces string

// The parts of a path. The zero value leaves it as it is.
const (
	WholePath Replaces = "path"
	// MatchedPrefix is the part that the rule's prefix matched.
	MatchedPrefix Replaces = "prefix"
	// Expansion is the whole path, with $1 and the like standing for the groups of the rule's regular expression.
	Expansion Replaces = "expansion"
)

// PathEdit changes a path.
type PathEdit struct {
	Replaces Replaces `json:"replaces,omitempty"`
	With     string   `json:"with,omitempty"`
}

// Redirect answers with another location. What is not set comes from the request.
type Redirect struct {
	Code     int      `json:"code"`
	Scheme   string   `json:"scheme,omitempty"`
	Hostname string   `json:"hostname,omitempty"`
	Port     uint16   `json:"port,omitempty"`
	Path     PathEdit `json:"path,omitzero"`
	// Location, if set, is the whole of the answer.
	Location string `json:"location,omitempty"`
}

// Rewrite changes what the backend is asked for.
type Rewrite struct {
	Hostname string   `json:"hostname,omitempty"`
	Path     PathEdit `json:"path,omitzero"`
}

// Mirror sends a copy of some requests to a backend, and ignores the answers.
type Mirror struct {
	Target Target `json:"target"`
	// Share is from 0 to 1.
	Share float64 `json:"share"`
}

// CORS answers preflight requests, and marks the responses to some origins. Each list may have "*".
type CORS struct {
	// Origins may also have a * in their host.
	Origins     []string `json:"origins,omitempty"`
	Methods     []string `json:"methods,omitempty"`
	Headers     []string `json:"headers,omitempty"`
	Expose      []string `json:"expose,omitempty"`
	Credentials bool     `json:"credentials,omitempty"`
	// MaxAge is in seconds.
	MaxAge int32 `json:"maxAge,omitempty"`
}
