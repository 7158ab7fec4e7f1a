// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nginx

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const usePolicy = "write an AccessPolicy for this Ingress, which admits callers by their tailnet identity, and then remove the annotation"

// restrictions says what to write in place of each annotation that keeps someone out, or may.
var restrictions = map[string]string{
	"auth-url":               usePolicy,
	"auth-signin":            usePolicy,
	"auth-type":              usePolicy,
	"auth-secret":            usePolicy,
	"whitelist-source-range": usePolicy,
	"allowlist-source-range": usePolicy,
	"denylist-source-range":  usePolicy,
	"auth-tls-secret":        "verify client certificates with spec.tls.frontend of the Gateway, or " + usePolicy,
	"auth-tls-match-cn":      usePolicy,
	"enable-modsecurity":     "the router has no web application firewall; remove the annotation if you can do without",
	"ssl-passthrough":        "use a TLSRoute, on a listener of the mode Passthrough",
	"proxy-ssl-verify":       "write a BackendTLSPolicy for the Service, and then remove the annotation",
}

const insteadOfSnippet = "the router cannot tell whether a snippet restricts access; write an HTTPRoute for its headers and redirects, " +
	"and an AccessPolicy for its restrictions"

// instead returns what to write in place of an annotation that restricts access, or "". Older manifests have other prefixes.
func instead(key, value string) string {
	prefix, name, _ := strings.Cut(key, "/")
	switch value := strings.ToLower(strings.TrimSpace(value)); {
	case !strings.HasSuffix(prefix, "ingress.kubernetes.io"), slices.Contains([]string{"", "false", "off"}, value):
		return ""
	case (name == "whitelist-source-range" || name == "allowlist-source-range") && strings.Contains(","+strings.ReplaceAll(value, " ", ""), ",0.0.0.0/0"):
		return "" // This keeps nobody out. cert-manager puts it on the Ingresses of its challenges.
	case strings.HasSuffix(name, "-snippet"):
		return insteadOfSnippet
	}
	return restrictions[name]
}

func isRestriction(key, value string) bool { return instead(key, value) != "" }

// restriction returns an error about the first annotation that restricts access.
func restriction(annotations map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if fix := instead(key, annotations[key]); fix != "" {
			return fmt.Errorf("the router cannot enforce the annotation %s; %s", key, fix)
		}
	}
	return nil
}
