// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nginx

import (
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// Canary says which of its primary's requests an Ingress takes.
type Canary struct {
	// Choices are tried in order. Of the other requests, the canary gets Weight in every Total.
	Choices       []Choice
	Weight, Total int32
}

// Choice sends the requests with a header to the canary, or keeps them from it.
type Choice struct {
	Header routetable.Field
	Canary bool
}

// IsCanary reports whether annotations make an Ingress the canary of another.
func IsCanary(annotations map[string]string) bool {
	is, _ := strconv.ParseBool(strings.TrimSpace(annotations[Prefix+"canary"]))
	return is
}

func (p *parser) readCanary() {
	if !p.flag("canary", false) {
		return
	}
	const maxTotal = 1_000_000
	total := p.number("canary-weight-total", 100, 1, maxTotal)
	p.Canary = &Canary{Total: int32(total), Weight: int32(p.number("canary-weight", 0, 0, total))}
	add := func(canary bool, name, value string, isRegexp bool) {
		p.Canary.Choices = append(p.Canary.Choices, Choice{routetable.Field{Name: name, Value: value, Regexp: isRegexp}, canary})
	}

	header, value, pattern := p.take("canary-by-header"), p.take("canary-by-header-value"), p.take("canary-by-header-pattern")
	switch _, err := regexp.Compile(pattern); {
	case header == "":
	case !httpguts.ValidHeaderFieldName(header) || routetable.IsIdentityHeader(header):
		p.warn("canary-by-header", "has no effect: it must be the name of a header that a client can send")
	case value != "":
		add(true, header, value, false)
	case err != nil:
		p.warn("canary-by-header-pattern", "has no effect: %v", err)
	case pattern != "":
		add(true, header, ".*(?:"+pattern+").*", true)
	default:
		add(true, header, "always", false)
		add(false, header, "never", false)
	}
	if cookie := p.take("canary-by-cookie"); cookie != "" {
		with := func(value string) string {
			return `(?:.*[;,]\s*)?` + regexp.QuoteMeta(cookie) + "=" + value + `(?:[;,].*)?`
		}
		add(true, "Cookie", with("always"), true)
		add(false, "Cookie", with("never"), true)
	}
}
