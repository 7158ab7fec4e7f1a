// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"cmp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

type schema = apiextensionsv1.JSONSchemaProps

// field is a place in the schema of one version of a CRD.
type field struct{ version, path string }

func (f field) String() string { return f.version + " " + cmp.Or(f.path, ".") }

func (f field) child(suffix string) field { return field{version: f.version, path: f.path + suffix} }

// compareSchema finds what would refuse, drop or alter a value that the old schema accepted. A new optional field may
// have any constraints. Patterns and CEL rules are compared as text, so a looser one is reported too.
func compareSchema(at field, was, now *schema) []change {
	where := at.String()
	switch {
	case was == nil:
		return nil
	case now == nil:
		return []change{changef(where, "removed")}
	case was.Type != now.Type:
		return differs(where, "type", was.Type, now.Type)
	}
	changes := slices.Concat(
		differs(where, "default", was.Default, now.Default),
		each(where, "field %s is now required", missing(now.Required, was.Required)),
		compareValues(where, was, now),
		compareBounds(where, was, now),
		compareMerging(where, was, now),
		compareSchema(at.child("[*]"), itemsOf(was), itemsOf(now)),
		compareSchema(at.child(".*"), mapValuesOf(was), mapValuesOf(now)),
	)
	for name, old := range was.Properties {
		var current *schema
		if property, kept := now.Properties[name]; kept {
			current = &property
		}
		changes = append(changes, compareSchema(at.child("."+name), &old, current)...)
	}
	return changes
}

func compareValues(where string, was, now *schema) []change {
	changes := slices.Concat(
		constrains(where, "pattern", was.Pattern, now.Pattern),
		constrains(where, "format", was.Format, now.Format),
		constrains(where, "multipleOf", was.MultipleOf, now.MultipleOf),
		constrains(where, "allOf", was.AllOf, now.AllOf),
		constrains(where, "anyOf", was.AnyOf, now.AnyOf),
		constrains(where, "oneOf", was.OneOf, now.OneOf),
		constrains(where, "not", was.Not, now.Not),
		constrains(where, "x-kubernetes-embedded-resource", was.XEmbeddedResource, now.XEmbeddedResource),
		each(where, "new or changed CEL rule %s", missing(rulesOf(now), rulesOf(was))),
	)
	if len(was.Enum) == 0 {
		changes = append(changes, constrains(where, "enum", was.Enum, now.Enum)...)
	} else if len(now.Enum) > 0 {
		changes = append(changes, each(where, "enum value %s removed", missing(was.Enum, now.Enum))...)
	}
	if was.Nullable && !now.Nullable {
		changes = append(changes, changef(where, "no longer nullable"))
	}
	if was.XIntOrString && !now.XIntOrString {
		changes = append(changes, changef(where, "no longer an integer or a string"))
	}
	if ptr.Deref(was.XPreserveUnknownFields, false) && !ptr.Deref(now.XPreserveUnknownFields, false) {
		changes = append(changes, changef(where, "no longer preserves unknown fields"))
	}
	return changes
}

// constrains returns a change if a constraint is new or different. Dropping it is compatible.
func constrains[T any](where, what string, was, now T) []change {
	var unset T
	if show(now) == show(unset) {
		return nil
	}
	return differs(where, what, was, now)
}

func compareBounds(where string, was, now *schema) []change {
	return slices.Concat(
		narrows(where, "minimum", lowerBound, was.Minimum, now.Minimum),
		narrows(where, "maximum", upperBound, was.Maximum, now.Maximum),
		narrows(where, "minLength", lowerBound, was.MinLength, now.MinLength),
		narrows(where, "maxLength", upperBound, was.MaxLength, now.MaxLength),
		narrows(where, "minItems", lowerBound, was.MinItems, now.MinItems),
		narrows(where, "maxItems", upperBound, was.MaxItems, now.MaxItems),
		narrows(where, "minProperties", lowerBound, was.MinProperties, now.MinProperties),
		narrows(where, "maxProperties", upperBound, was.MaxProperties, now.MaxProperties),
		constrains(where, "exclusiveMinimum", was.ExclusiveMinimum, now.ExclusiveMinimum),
		constrains(where, "exclusiveMaximum", was.ExclusiveMaximum, now.ExclusiveMaximum),
	)
}

// bound is the direction in which a limit becomes stricter.
type bound int

const (
	lowerBound bound = +1
	upperBound bound = -1
)

func narrows[T int64 | float64](where, what string, side bound, was, now *T) []change {
	if now == nil || (was != nil && bound(cmp.Compare(*now, *was)) != side) {
		return nil
	}
	return differs(where, what, was, now)
}

// compareMerging covers what decides whether a list may hold duplicates, and how server-side apply merges a value.
func compareMerging(where string, was, now *schema) []change {
	return slices.Concat(
		differs(where, "list type", ptr.Deref(was.XListType, "atomic"), ptr.Deref(now.XListType, "atomic")),
		differs(where, "list keys", was.XListMapKeys, now.XListMapKeys),
		differs(where, "map type", ptr.Deref(was.XMapType, "granular"), ptr.Deref(now.XMapType, "granular")),
	)
}

// rulesOf returns what each CEL rule checks, without its message.
func rulesOf(s *schema) []string {
	rules := make([]string, len(s.XValidations))
	for i, validation := range s.XValidations {
		rules[i] = validation.Rule
		if ptr.Deref(validation.OptionalOldSelf, false) {
			rules[i] += " (optionalOldSelf)"
		}
	}
	return rules
}

func itemsOf(s *schema) *schema {
	if s.Items == nil {
		return nil
	}
	return s.Items.Schema
}

func mapValuesOf(s *schema) *schema {
	if s.AdditionalProperties == nil {
		return nil
	}
	return s.AdditionalProperties.Schema
}
