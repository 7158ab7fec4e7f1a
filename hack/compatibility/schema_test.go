// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestCompareSchema(t *testing.T) {
	const rules = "x-kubernetes-validations: "
	for _, test := range []struct{ was, now, want string }{
		{"description: old", "description: new", ""},
		{"{}", "properties: {a: {required: [b], pattern: x, default: 1}}", ""},
		{"required: [a]", "{}", ""},
		{"enum: [a]", "enum: [b, a]", ""},
		{"{enum: [a], pattern: x, format: date, maximum: 1, exclusiveMaximum: true}", "{}", ""},
		{"{minimum: 1, maximum: 5, minLength: 2, maxItems: 3}", "{minimum: 0, maximum: 6, minLength: 2, maxItems: 4}", ""},
		{rules + "[{rule: a, message: old}, {rule: b}]", rules + "[{rule: a, message: new}]", ""},
		{"{}", "{x-kubernetes-list-type: atomic, nullable: true}", ""},

		{"properties: {a: {properties: {b: {}}}}", "properties: {a: {}}", ".a.b: removed"},
		{"items: {properties: {a: {}}}", "items: {}", "[*].a: removed"},
		{"additionalProperties: {type: string}", "additionalProperties: {type: integer}", `.*: type changed from "string" to "integer"`},
		{"{type: object, properties: {a: {}}}", "type: string", `: type changed from "object" to "string"`},
		{"default: 1", "default: 2", ": default changed from 1 to 2"},
		{"{}", "default: false", ": default changed from none to false"},
		{"default: a", "{}", `: default changed from "a" to none`},
		{"required: [a]", "required: [a, b]", `: field "b" is now required`},
		{"enum: [a, b]", "enum: [a, c]", `: enum value "b" removed`},
		{"{}", "enum: [a]", `: enum changed from none to ["a"]`},
		{"minimum: 0", "minimum: 1", ": minimum changed from 0 to 1"},
		{"{}", "maximum: 100", ": maximum changed from none to 100"},
		{"maximum: 1", "{maximum: 1, exclusiveMaximum: true}", ": exclusiveMaximum changed from false to true"},
		{"minimum: 1", "{minimum: 1, exclusiveMinimum: true}", ": exclusiveMinimum changed from false to true"},
		{"minLength: 1", "minLength: 2", ": minLength changed from 1 to 2"},
		{"maxLength: 2", "maxLength: 1", ": maxLength changed from 2 to 1"},
		{"minItems: 1", "minItems: 2", ": minItems changed from 1 to 2"},
		{"maxItems: 2", "maxItems: 1", ": maxItems changed from 2 to 1"},
		{"minProperties: 1", "minProperties: 2", ": minProperties changed from 1 to 2"},
		{"maxProperties: 2", "maxProperties: 1", ": maxProperties changed from 2 to 1"},
		{"{}", "multipleOf: 2", ": multipleOf changed from none to 2"},
		{"{}", "pattern: a", `: pattern changed from none to "a"`},
		{"pattern: a", "pattern: b", `: pattern changed from "a" to "b"`},
		{"format: int64", "format: int32", `: format changed from "int64" to "int32"`},
		{"{}", "oneOf: [{required: [a]}]", `: oneOf changed from none to [{"required":["a"]}]`},
		{"{}", rules + "[{rule: self < 2}]", `: new or changed CEL rule "self < 2"`},
		{rules + "[{rule: a}]", rules + "[{rule: b}]", `: new or changed CEL rule "b"`},
		{rules + "[{rule: a}]", rules + "[{rule: a, optionalOldSelf: true}]", `: new or changed CEL rule "a (optionalOldSelf)"`},
		{"nullable: true", "{}", ": no longer nullable"},
		{"x-kubernetes-int-or-string: true", "{}", ": no longer an integer or a string"},
		{"x-kubernetes-preserve-unknown-fields: true", "{}", ": no longer preserves unknown fields"},
		{"{}", "x-kubernetes-list-type: set", `: list type changed from "atomic" to "set"`},
		{"x-kubernetes-list-map-keys: [a, b]", "x-kubernetes-list-map-keys: [a]", `: list keys changed from ["a","b"] to ["a"]`},
		{"{}", "x-kubernetes-map-type: atomic", `: map type changed from "granular" to "atomic"`},
	} {
		g := NewWithT(t)
		changes := compareSchema(field{version: "v1", path: ".spec"}, fromYAML[*schema](g, test.was), fromYAML[*schema](g, test.now))
		g.Expect(changes).To(beOnly("v1 .spec", test.want), "from %s to %s", test.was, test.now)
	}
}
