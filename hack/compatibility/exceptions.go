// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"fmt"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

const exceptionsFile = "hack/compatibility/exceptions.yaml"

// exception allows changes that a reviewer has found to break nobody.
type exception struct {
	Reason  string   `json:"reason"`
	Changes []change `json:"changes"`
}

func readExceptions(path string) ([]exception, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var exceptions []exception
	if err := yaml.UnmarshalStrict(text, &exceptions); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i, e := range exceptions {
		if strings.TrimSpace(e.Reason) == "" || len(e.Changes) == 0 {
			return nil, fmt.Errorf("%s: entry %d needs a reason and at least one change", path, i+1)
		}
	}
	return exceptions, nil
}

// excuse returns the changes that no exception allows, and the allowed changes that were not found.
func excuse(changes []change, exceptions []exception) (unexcused, unused []change) {
	found, allowed := sets.New(changes...), sets.New[change]()
	for _, e := range exceptions {
		allowed.Insert(e.Changes...)
	}
	return sets.List(found.Difference(allowed)), sets.List(allowed.Difference(found))
}
