// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package validation

import (
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
)

var (
	targetKinds = []string{"Gateway", "ListenerSet", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "Ingress"}
	// A login on Headscale need have no domain.
	userPattern       = regexp.MustCompile(`^(\*|\*@[^\s*@,:]+|[^\s*,:]+)$`)
	capabilityPattern = regexp.MustCompile(`^[^\s/:]+\.[^\s/:]+/\S+$`)
)

// GroupOfTarget returns the API group of a kind that an AccessPolicy can target.
func GroupOfTarget(kind string) string {
	if kind == "Ingress" {
		return networkingv1.GroupName
	}
	return gatewayv1.GroupName
}

// CheckAccessPolicy returns what is wrong with the spec of an AccessPolicy.
func CheckAccessPolicy(spec *haingressv1alpha1.AccessPolicySpec) intent.Findings {
	var c checker
	for i, target := range spec.TargetRefs {
		c.checkTarget(target, specPath.Child("targetRefs").Index(i))
	}
	if len(spec.Allow) == 0 {
		c.Warn(specPath.Child("allow"), "is empty, so the policy refuses everyone")
	}
	for i, callers := range spec.Allow {
		c.checkCallers(callers, specPath.Child("allow").Index(i))
	}
	for i, name := range spec.ForwardCapabilities {
		c.checkCapability(name, specPath.Child("forwardCapabilities").Index(i))
	}
	return c.Findings
}

func (c *checker) checkTarget(target haingressv1alpha1.TargetRef, path *field.Path) {
	switch group := GroupOfTarget(target.Kind); {
	case !slices.Contains(targetKinds, target.Kind):
		c.Errors = append(c.Errors, field.NotSupported(path.Child("kind"), target.Kind, targetKinds))
	case target.Group != "" && target.Group != group:
		c.Errors = append(c.Errors, field.NotSupported(path.Child("group"), target.Group, []string{group}))
	case target.Kind == "Ingress" && target.SectionName != "":
		c.Errors = append(c.Errors, field.Forbidden(path.Child("sectionName"), "an Ingress has no sections; put the paths to protect in an Ingress of their own"))
	}
	if len(k8svalidation.IsDNS1123Subdomain(target.Name)) > 0 {
		c.Errors = append(c.Errors, field.Invalid(path.Child("name"), target.Name, "must be the name of an object in the policy's own namespace"))
	}
}

func (c *checker) checkCallers(callers haingressv1alpha1.Callers, path *field.Path) {
	ways := min(len(callers.Users), 1) + min(len(callers.Tags), 1)
	if callers.Capability != nil {
		ways++
		c.checkCapability(callers.Capability.Name, path.Child("capability", "name"))
	}
	if ways != 1 {
		c.Errors = append(c.Errors, field.Forbidden(path, "needs exactly one of users, tags and capability; give each an entry of its own"))
	}
	for i, user := range callers.Users {
		switch user, path := strings.TrimSpace(user), path.Child("users").Index(i); {
		case strings.HasPrefix(user, "tag:"):
			c.Errors = append(c.Errors, field.Invalid(path, user, "is a tag; list it under tags"))
		case strings.HasPrefix(user, "group:"), strings.HasPrefix(user, "autogroup:"):
			c.Errors = append(c.Errors, field.Invalid(path, user, "is a group, which the tailnet does not tell a device of; grant the group a capability, and allow that"))
		case !userPattern.MatchString(user), strings.HasPrefix(user, "@"):
			c.Errors = append(c.Errors, field.Invalid(path, user, `must be one login name such as ana@example.com, or "*@example.com", or "*"`))
		}
	}
	for i, tag := range callers.Tags {
		switch parsed, err := intent.ParseTags(tag); {
		case err != nil:
			c.Errors = append(c.Errors, field.Invalid(path.Child("tags").Index(i), tag, err.Error()))
		case len(parsed) == 0:
			c.Errors = append(c.Errors, field.Required(path.Child("tags").Index(i), "write a tag, such as tag:ci"))
		}
	}
}

func (c *checker) checkCapability(name string, path *field.Path) {
	if !capabilityPattern.MatchString(name) {
		c.Errors = append(c.Errors, field.Invalid(path, name, "must be a domain and a path, such as example.com/cap/shop"))
	}
}
