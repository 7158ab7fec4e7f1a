// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package nginx reads the annotations of ingress-nginx, for an Ingress that is served by a Gateway. It does no I/O.
package nginx

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Prefix starts the key of each annotation.
const Prefix = "nginx.ingress.kubernetes.io/"

// Settings is what the annotations of an Ingress ask for.
type Settings struct {
	// Rule is the basis of the rule for each path.
	Rule    routetable.Rule
	Dialect routetable.Dialect
	// Regexp makes the paths regular expressions.
	Regexp bool
	// PreferHTTPS redirects the hosts that the Ingress lists under tls, and ForceHTTPS all.
	PreferHTTPS, ForceHTTPS bool
	// AppRoot is where a request for / is sent.
	AppRoot string
	// Canary is nil unless the Ingress is one.
	Canary *Canary

	// Refusal is set if the Ingress must not be served, because it has an access restriction that would be lost.
	Refusal  error
	Warnings verdict.Warnings
}

// AppRootRedirect returns the answer to a request for /.
func (s Settings) AppRootRedirect() *routetable.Redirect {
	return &routetable.Redirect{Code: http.StatusFound, Location: s.AppRoot}
}

// parser takes each annotation that it understands out of unread.
type parser struct {
	Settings
	unread map[string]string
}

// Parse reads the annotations of an Ingress. One with an invalid value draws a warning, and is left out.
func Parse(annotations map[string]string) Settings {
	p := &parser{unread: map[string]string{}}
	for key, value := range annotations {
		if name, ours := strings.CutPrefix(key, Prefix); ours {
			p.unread[name] = strings.TrimSpace(value)
		}
	}
	p.Refusal = restriction(annotations)
	p.PreferHTTPS, p.ForceHTTPS = p.flag("ssl-redirect", true), p.flag("force-ssl-redirect", false)
	p.readRedirects()
	p.readRewrites()
	p.readBackend()
	p.readCORS()
	p.readCanary()
	const maxWarnings = 20
	for _, name := range slices.Sorted(maps.Keys(p.unread)) {
		if len(p.Warnings) < maxWarnings && !isRestriction(Prefix+name, p.unread[name]) && !isAlwaysSo(name, p.unread[name]) {
			p.warn(name, "has no effect: the router has no such setting, or the annotation that turns it on is missing")
		}
	}
	return p.Settings
}

// isAlwaysSo reports whether an annotation asks for what the router does anyway.
func isAlwaysSo(name, value string) bool {
	return (name == "proxy-buffering" || name == "proxy-request-buffering") && value == "off" || name == "proxy-http-version" && value == "1.1"
}

func (p *parser) warn(name, format string, args ...any) {
	p.Warnings.Add(meta.ReasonSettingIgnored, "metadata.annotations[%s%s]: %s", Prefix, name, fmt.Sprintf(format, args...))
}

func (p *parser) take(name string) string {
	defer delete(p.unread, name)
	return p.unread[name]
}

func (p *parser) flag(name string, otherwise bool) bool {
	text := p.take(name)
	value, err := strconv.ParseBool(text)
	if err == nil {
		return value
	}
	if text != "" {
		p.warn(name, `has no effect: it must be "true" or "false"`)
	}
	return otherwise
}

func (p *parser) number(name string, otherwise, lowest, highest int) int {
	text := p.take(name)
	value, err := strconv.Atoi(text)
	if err == nil && lowest <= value && value <= highest {
		return value
	}
	if text != "" {
		p.warn(name, "has no effect: it must be a whole number from %d to %d", lowest, highest)
	}
	return otherwise
}

// seconds also takes a unit, as in 60s or 5m.
func (p *parser) seconds(name string) time.Duration {
	text := p.take(name)
	for _, spelling := range []string{text, text + "s"} {
		if value, err := time.ParseDuration(spelling); err == nil && value >= 0 {
			return value
		}
	}
	if text != "" {
		p.warn(name, "has no effect: it must be a number of seconds")
	}
	return 0
}

func (p *parser) readRedirects() {
	for _, kind := range []struct {
		name string
		code int
	}{{"permanent-redirect", http.StatusMovedPermanently}, {"temporal-redirect", http.StatusFound}} {
		if location := p.take(kind.name); location != "" {
			p.readRedirect(kind.name, location, p.number(kind.name+"-code", kind.code, http.StatusMultipleChoices, http.StatusPermanentRedirect))
		}
	}
	root := p.take("app-root")
	if to, err := url.Parse(root); err == nil && strings.HasPrefix(to.Path, "/") && to.Host == "" && root != "/" {
		p.AppRoot = to.String()
	} else if root != "" {
		p.warn("app-root", "has no effect: it must be a path other than /")
	}
}

func (p *parser) readRedirect(name, location string, code int) {
	base, keepsPath := strings.CutSuffix(location, "$request_uri")
	to, err := url.Parse(base)
	if err != nil || (to.Scheme != "http" && to.Scheme != "https") || to.Host == "" || strings.Contains(base, "$") || (keepsPath && strings.Trim(to.Path, "/") != "") {
		p.warn(name, "has no effect: it must be an http or https URL. The only variable that it may have is $request_uri, right after the host")
		return
	}
	redirect := &routetable.Redirect{Code: code, Location: to.String()}
	if keepsPath {
		port, _ := strconv.ParseUint(to.Port(), 10, 16) // With none, the scheme decides.
		redirect = &routetable.Redirect{Code: code, Scheme: to.Scheme, Hostname: to.Hostname(), Port: uint16(port)}
	}
	p.Rule.Filters.Redirect = redirect
}

// group is a reference to a group of the path's pattern. In nginx it has one digit, and in Go it would run on into letters.
var group = regexp.MustCompile(`\$(\d)|\$\{(\d)\}`)

func (p *parser) readRewrites() {
	p.Regexp = p.flag("use-regex", false)
	var rewrite routetable.Rewrite
	if target := p.take("rewrite-target"); strings.ContainsAny(group.ReplaceAllString(target, ""), "$?") || strings.Contains(target, "://") {
		p.Regexp = true
		p.warn("rewrite-target", "has no effect: it must be a path, with no query and no variable but $1 to $9")
	} else if target != "" {
		p.Regexp, rewrite.Path = true, routetable.PathEdit{Replaces: routetable.Expansion, With: group.ReplaceAllString(target, "$${$1$2}")}
	}
	host := p.take("upstream-vhost")
	if parsed, err := url.Parse("//" + host); err == nil && parsed.Host == host && !strings.Contains(host, "$") {
		rewrite.Hostname = host
	} else {
		p.warn("upstream-vhost", "has no effect: it must be a hostname, with no variable")
	}
	if rewrite != (routetable.Rewrite{}) {
		p.Rule.Filters.Rewrite = &rewrite
	}
}

var size = regexp.MustCompile(`^(\d{1,9})([kmg]?)i?b?$`)

func (p *parser) readBackend() {
	switch protocol := strings.ToUpper(p.take("backend-protocol")); protocol {
	case "", "HTTP", "AUTO_HTTP":
	case "GRPC":
		p.Dialect = routetable.H2C
	case "HTTPS", "GRPCS":
		p.Dialect = routetable.UnverifiedTLS
	default:
		p.warn("backend-protocol", "has no effect: it must be HTTP, HTTPS, GRPC or GRPCS")
	}
	// The router never ends a response or an upload that is under way, so the read and send limits bound only the wait between.
	p.Rule.Timeouts.Connect = p.seconds("proxy-connect-timeout")
	if read, send := p.seconds("proxy-read-timeout"), p.seconds("proxy-send-timeout"); read > 0 {
		p.Rule.Timeouts.Answer = max(read, send)
	}
	text := strings.ToLower(p.take("proxy-body-size"))
	if parts := size.FindStringSubmatch(text); parts != nil {
		count, _ := strconv.ParseInt(parts[1], 10, 64) // Nine digits fit, even as gigabytes.
		p.Rule.MaxBody = count << map[string]int{"k": 10, "m": 20, "g": 30}[parts[2]]
	} else if text != "" {
		p.warn("proxy-body-size", "has no effect: it must be a size such as 8m, or 0 for no limit")
	}
}

func (p *parser) readCORS() {
	if !p.flag("enable-cors", false) {
		return
	}
	list := func(name, otherwise string) []string {
		return strings.FieldsFunc(cmp.Or(p.take(name), otherwise), func(c rune) bool { return c == ',' || c <= ' ' })
	}
	// The defaults are those that ingress-nginx documents.
	cors := &routetable.CORS{
		Origins: list("cors-allow-origin", "*"),
		Methods: list("cors-allow-methods", "GET,PUT,POST,DELETE,PATCH,OPTIONS"),
		Headers: list("cors-allow-headers", "DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization"),
		Expose:  list("cors-expose-headers", ""),
		MaxAge:  int32(p.number("cors-max-age", 1728000, 0, math.MaxInt32)),
	}
	// nginx answers any origin with *, for which browsers send no cookies. The router names the origin, for which they would.
	cors.Credentials = p.flag("cors-allow-credentials", true) && !slices.Contains(cors.Origins, "*")
	p.Rule.Filters.CORS = cors
}
