// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// command is what a program's help says of it.
type command struct {
	aliases, subcommands []string
	// flags are keyed by their long name, and include inherited flags.
	flags map[string]flag
}

type flag struct {
	shorthand, valueType string
	// defaultValue is empty for the type's zero value.
	defaultValue string
}

var (
	// flagLine matches the first line of a flag. Package flag prints "  -name type", and Cobra "  -n, --name type   Usage".
	flagLine = regexp.MustCompile(`^(?:  -(\w), --|      --|  -)(\w[\w.-]*)(?: (\S+))?`)
	// defaultSuffix matches the end of a flag's last line.
	defaultSuffix = regexp.MustCompile(`^.*\(default (.*)\)$`)
)

// parseHelp reads the output of --help, from package flag or from Cobra. In both, a section is a heading and the
// indented lines below it.
func parseHelp(text string) command {
	c := command{flags: map[string]flag{}}
	var heading, flagName string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\n")
		switch {
		case line == "":
		case !strings.HasPrefix(line, " "):
			heading, flagName = line, ""
		case heading == "Aliases:":
			c.aliases = strings.Split(strings.TrimSpace(line), ", ")
		case strings.HasSuffix(heading, "Commands:"):
			c.subcommands = append(c.subcommands, strings.Fields(line)[0])
		case strings.HasSuffix(heading, "Flags:") || strings.HasPrefix(heading, "Usage of "):
			f := c.flags[flagName]
			if match := flagLine.FindStringSubmatch(line); match != nil {
				flagName, f = match[2], flag{shorthand: match[1], valueType: cmp.Or(match[3], "bool")}
			}
			if flagName != "" {
				f.defaultValue = defaultIn(line)
				c.flags[flagName] = f
			}
		}
	}
	return c
}

func defaultIn(line string) string {
	match := defaultSuffix.FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	if unquoted, err := strconv.Unquote(match[1]); err == nil {
		return unquoted
	}
	return match[1]
}
