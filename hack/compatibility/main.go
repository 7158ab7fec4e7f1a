// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Command compatibility fails if a source tree would break what was written against a release: Go code that imports
// api/, manifests, or command lines. Both trees need their programs built in bin/.
//
// Usage: compatibility RELEASE_DIRECTORY CURRENT_DIRECTORY
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// change is an incompatible change, as one line that says where it is and what it is. An exception quotes that line.
type change string

func changef(where, format string, args ...any) change {
	return change(where + ": " + fmt.Sprintf(format, args...))
}

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: compatibility RELEASE_DIRECTORY CURRENT_DIRECTORY")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Printf("The Go types, CRDs, commands and flags are compatible with %s.\n", filepath.Base(os.Args[1]))
}

func run(release, current string) error {
	exceptions, err := readExceptions(filepath.Join(current, exceptionsFile))
	if err != nil {
		return err
	}
	goTypes, goErr := check(release, current, loadGoTypes, compareGoTypes)
	crds, crdErr := check(release, current, loadCRDs, compareCRDs)
	commands, commandErr := check(release, current, loadCommands, compareCommands)
	if err := errors.Join(goErr, crdErr, commandErr); err != nil {
		return err
	}
	unexcused, unused := excuse(slices.Concat(goTypes, crds, commands), exceptions)
	return errors.Join(
		report(unexcused, "These changes are incompatible with %s. Undo them, or if a reviewer agrees that one breaks nobody, add it to %s:",
			filepath.Base(release), exceptionsFile),
		report(unused, "These exceptions match no change. Remove them from %s:", exceptionsFile),
	)
}

// check loads the same thing from both trees, and compares the two.
func check[T any](release, current string, load func(tree string) (T, error), compare func(was, now T) []change) ([]change, error) {
	was, err := load(release)
	if err != nil {
		return nil, err
	}
	now, err := load(current)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(slices.Values(compare(was, now))), nil
}

// report returns an error that lists changes under a heading, or nil if there are none.
func report(changes []change, heading string, args ...any) error {
	if len(changes) == 0 {
		return nil
	}
	lines := []string{fmt.Sprintf(heading, args...)}
	for _, c := range changes {
		lines = append(lines, "  "+string(c))
	}
	return errors.New(strings.Join(lines, "\n"))
}
