// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"fmt"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

// loadGoTypes reads the exported declarations of the packages in api/.
func loadGoTypes(tree string) (*apidiff.Module, error) {
	config := &packages.Config{Dir: tree, Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule}
	loaded, err := packages.Load(config, "./api/...")
	if err != nil {
		return nil, fmt.Errorf("load the Go types of %s: %w", tree, err)
	}
	if len(loaded) == 0 {
		return nil, fmt.Errorf("%s has no Go package in api/", tree)
	}
	module := &apidiff.Module{}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, fmt.Errorf("load the Go types of %s: %w", tree, pkg.Errors[0])
		}
		module.Path, module.Packages = pkg.Module.Path, append(module.Packages, pkg.Types)
	}
	return module, nil
}

func compareGoTypes(was, now *apidiff.Module) []change {
	var changes []change
	if was.Path != now.Path {
		changes = append(changes, changef("Go", "module path changed from %s to %s", was.Path, now.Path))
	}
	for _, c := range apidiff.ModuleChanges(was, now).Changes {
		if !c.Compatible {
			changes = append(changes, changef("Go", "%s", c.Message))
		}
	}
	return changes
}
