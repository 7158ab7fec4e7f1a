// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// commands are keyed by what a user types, such as "manager" or "kubectl-tailnet status".
type commands map[string]command

// loadCommands asks the programs in a tree's bin/ for their help, which shows the flags that libraries add too.
func loadCommands(tree string) (commands, error) {
	loaded := commands{}
	for _, program := range []string{"manager", "nameserver", "kubectl-tailnet"} {
		if err := loaded.add(tree, []string{program}); err != nil {
			return nil, err
		}
	}
	return loaded, nil
}

// add loads a command and those below it.
func (c commands) add(tree string, words []string) error {
	name := strings.Join(words, " ")
	help := exec.Command(filepath.Join(tree, "bin", words[0]), slices.Concat(words[1:], []string{"--help"})...)
	help.Env = []string{"HOME=/home/user"} // Some defaults come from the environment.
	text, err := help.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", help, err, text)
	}
	c[name] = parseHelp(string(text))
	if len(c[name].flags) == 0 {
		return fmt.Errorf("found no flag in the output of %s:\n%s", help, text)
	}
	for _, subcommand := range c[name].subcommands {
		if err := c.add(tree, slices.Concat(words, []string{subcommand})); err != nil {
			return err
		}
	}
	return nil
}

func compareCommands(was, now commands) []change {
	var changes []change
	for name, old := range was {
		current, kept := now[name]
		if !kept {
			changes = append(changes, changef("Command "+name, "removed"))
			continue
		}
		changes = append(changes, each("Command "+name, "alias %s removed", missing(old.aliases, current.aliases))...)
		for flagName, oldFlag := range old.flags {
			where := "Flag " + name + " --" + flagName
			if currentFlag, kept := current.flags[flagName]; kept {
				changes = append(changes, compareFlag(where, oldFlag, currentFlag)...)
			} else {
				changes = append(changes, changef(where, "removed"))
			}
		}
	}
	return changes
}

func compareFlag(where string, was, now flag) []change {
	changes := slices.Concat(
		differs(where, "type", was.valueType, now.valueType),
		differs(where, "default", was.defaultValue, now.defaultValue),
	)
	if was.shorthand != "" {
		changes = append(changes, differs(where, "shorthand", was.shorthand, now.shorthand)...)
	}
	return changes
}
