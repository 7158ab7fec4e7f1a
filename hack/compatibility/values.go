// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"encoding/json"
	"slices"
	"strings"
)

// show returns a value as one line of JSON, or "none" if it is unset. Values that show the same are equal.
func show[T any](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // CEL rules are full of < and &.
	if err := encoder.Encode(value); err != nil {
		panic(err) // Every value here is a string, or was decoded from JSON.
	}
	shown := strings.TrimSpace(text.String())
	if shown == "null" || shown == `""` {
		return "none"
	}
	return shown
}

// differs returns a change unless was and now are equal.
func differs[T any](where, what string, was, now T) []change {
	if show(was) == show(now) {
		return nil
	}
	return []change{changef(where, "%s changed from %s to %s", what, show(was), show(now))}
}

// missing returns those of values that are not in others.
func missing[T any](values, others []T) []T {
	return slices.DeleteFunc(slices.Clone(values), func(value T) bool {
		return slices.ContainsFunc(others, func(other T) bool { return show(other) == show(value) })
	})
}

// each returns a change for each of values. The format has one %s, for the value.
func each[T any](where, format string, values []T) []change {
	changes := make([]change, len(values))
	for i, value := range values {
		changes[i] = changef(where, format, show(value))
	}
	return changes
}
