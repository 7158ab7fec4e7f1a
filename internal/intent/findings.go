// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/routing"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Findings is what is wrong with an object.
type Findings struct {
	// Errors stop the object from being acted on. If the object already has a proxy, that keeps running unchanged.
	Errors   field.ErrorList
	Warnings verdict.Warnings
}

// Err returns the errors as a verdict, or nil.
func (f Findings) Err() error {
	if len(f.Errors) == 0 {
		return nil
	}
	return verdict.Stall(meta.ReasonInvalid, "%v", f.Errors.ToAggregate())
}

// Messages returns the text of every error and warning.
func (f Findings) Messages() []string {
	var messages []string
	for _, err := range f.Errors {
		messages = append(messages, err.Error())
	}
	return append(messages, f.Warnings.Messages()...)
}

// Checker collects Findings. Package validation shares it.
type Checker struct{ Findings }

// Warn adds a warning that a field is ignored, in whole or in part.
func (c *Checker) Warn(path *field.Path, format string, args ...any) {
	c.Warnings.Add(meta.ReasonSettingIgnored, "%s: "+format, append([]any{path}, args...)...)
}

// CheckName checks an optional reference to an object.
func (c *Checker) CheckName(name, kind string, path *field.Path) {
	if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
		c.Errors = append(c.Errors, field.Invalid(path, name, "must be the name of a "+kind+", in lower case and with no spaces"))
	}
}

// RouteSet maps each path and path type that has been routed to its backend.
type RouteSet map[routing.Route]routing.Backend

// CheckRoute warns if the proxy cannot serve a route as it is written, and adds route to earlier.
func (c *Checker) CheckRoute(route routing.Route, earlier RouteSet, path *field.Path) {
	if route.Exact && !proxyconfig.CanBeExact(route.Path) {
		c.Warn(path.Child("pathType"),
			"%q ends in a slash, so it cannot be Exact: it acts as a Prefix, and gives way to a Prefix route for the same path",
			route.Path)
	}
	match := routing.Route{Path: proxyconfig.CleanPath(route.Path), Exact: route.Exact}
	if backend, routed := earlier[match]; routed && backend != route.Backend {
		c.Warn(path.Child("path"), "%q is routed more than once, and the last route wins", route.Path)
	}
	earlier[match] = route.Backend
}
