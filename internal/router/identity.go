// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf16"

	"golang.org/x/sync/singleflight"
	"tailscale.com/client/tailscale/apitype"
	"tailscale.com/tailcfg"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

const (
	// identityLifetime is how long an answer of the proxy is used, and recheckInterval how often an open request or
	// connection is judged again. Together they bound how long a revoked grant lasts.
	identityLifetime, recheckInterval = 3 * time.Second, 3 * time.Second
	lookupTimeout                     = 2 * time.Second
)

// Directory knows the devices of the tailnet. The proxy's local API is one.
type Directory interface {
	// WhoIsForService includes the capabilities that are granted on a Tailscale Service, which a plain WhoIs lacks.
	WhoIsForService(ctx context.Context, address string, service tailcfg.ServiceName) (*apitype.WhoIsResponse, error)
}

// caller is a device on the tailnet. A nil caller is one that the proxy could not name.
type caller struct {
	// login is empty for a tagged device.
	login, node string
	tags        []string
	// headers are what every backend is told.
	headers      http.Header
	capabilities map[string][]grant
	expires      time.Time
}

// grant is one value of a capability.
type grant struct {
	raw json.RawMessage
	// fields has the text of each field, or of each item if the field is a list.
	fields map[string][]string
}

func newCaller(who *apitype.WhoIsResponse) *caller {
	c := &caller{
		node: strings.TrimSuffix(who.Node.Name, "."), tags: who.Node.Tags,
		headers: http.Header{}, capabilities: map[string][]grant{}, expires: time.Now().Add(identityLifetime),
	}
	set := func(name, value string) {
		c.headers.Set(name, mime.QEncoding.Encode("utf-8", strings.ToValidUTF8(value, "")))
	}
	set("Tailscale-Node-Name", c.node)
	if len(c.tags) > 0 {
		set("Tailscale-Node-Tags", strings.Join(c.tags, ","))
	} else {
		c.login = strings.ToLower(who.UserProfile.LoginName)
		set("Tailscale-User-Login", who.UserProfile.LoginName)
		set("Tailscale-User-Name", who.UserProfile.DisplayName)
		set("Tailscale-User-Profile-Pic", who.UserProfile.ProfilePicURL)
	}
	for name, values := range who.CapMap {
		grants := make([]grant, len(values))
		for i, value := range values {
			grants[i] = newGrant(json.RawMessage(value))
		}
		c.capabilities[string(name)] = grants
	}
	return c
}

func newGrant(raw json.RawMessage) grant {
	g := grant{raw: raw, fields: map[string][]string{}}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(raw, &fields) // A value that is no object has no fields.
	for name, value := range fields {
		var items []json.RawMessage
		if json.Unmarshal(value, &items) != nil {
			items = []json.RawMessage{value}
		}
		for _, item := range items {
			text := string(item) // A number or a boolean is compared as it is written.
			_ = json.Unmarshal(item, &text)
			g.fields[name] = append(g.fields[name], text)
		}
	}
	return g
}

// String tells a person who the tailnet takes them to be.
func (c *caller) String() string {
	switch {
	case c == nil:
		return "a caller that the tailnet could not identify"
	case c.login == "":
		return fmt.Sprintf("the device %s, with the tags %s", c.node, strings.Join(c.tags, ", "))
	}
	return fmt.Sprintf("%s, on the device %s", c.login, c.node)
}

// introduce replaces the identity headers of a request with the caller's.
func (c *caller) introduce(header http.Header, policies []*policy) {
	removeIdentity(header)
	if c == nil {
		return
	}
	maps.Copy(header, c.headers)
	var forwarded map[string][]json.RawMessage
	for _, p := range policies {
		for _, name := range p.Forward {
			grants, held := c.capabilities[name]
			if !held {
				continue
			}
			if forwarded == nil {
				forwarded = map[string][]json.RawMessage{}
			}
			forwarded[name] = make([]json.RawMessage, len(grants))
			for i, g := range grants {
				forwarded[name][i] = g.raw
			}
		}
	}
	if forwarded != nil {
		text, _ := json.Marshal(forwarded) // The values were decoded from JSON. This also takes their line breaks out.
		header["Tailscale-App-Capabilities"] = []string{asciiJSON(text)}
	}
}

// asciiJSON escapes what a header cannot hold, in a way that a JSON parser undoes.
func asciiJSON(text []byte) string {
	var out strings.Builder
	for _, r := range string(text) {
		if r < unicode.MaxASCII {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func removeIdentity(header http.Header) {
	maps.DeleteFunc(header, func(name string, _ []string) bool { return routetable.IsIdentityHeader(name) })
}

// callers remembers for a moment who each address is. It does not remember for the life of a connection, so that a
// revoked grant takes effect.
type callers struct {
	directory Directory
	lookups   singleflight.Group

	mu    sync.RWMutex
	known map[callerKey]*caller
	swept time.Time
}

type callerKey struct {
	address netip.Addr
	service string
}

func newCallers(directory Directory) *callers {
	return &callers{directory: directory, known: map[callerKey]*caller{}}
}

// identify returns nil if the proxy does not say who is at an address.
func (c *callers) identify(address netip.Addr, service string) *caller {
	key := callerKey{address, service}
	c.mu.RLock()
	known := c.known[key]
	c.mu.RUnlock()
	if known != nil && time.Now().Before(known.expires) {
		return known
	}
	found, _, _ := c.lookups.Do(address.String()+service, func() (any, error) { return c.lookUp(key), nil })
	return found.(*caller)
}

func (c *callers) lookUp(key callerKey) *caller {
	// Other requests wait for this answer, so it does not end with the request that asked first.
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	who, err := c.directory.WhoIsForService(ctx, key.address.String(), tailcfg.ServiceName(key.service))
	if err != nil || who.Node == nil || who.UserProfile == nil {
		return nil
	}
	found, now := newCaller(who), time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if now.Sub(c.swept) > time.Minute {
		maps.DeleteFunc(c.known, func(_ callerKey, old *caller) bool { return now.After(old.expires) })
		c.swept = now
	}
	c.known[key] = found
	return found
}
