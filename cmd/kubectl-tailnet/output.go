// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// format is the value of --output. The zero value is for people.
type format struct {
	name    string
	allowed []string
}

func addOutputFlag(cmd *cobra.Command, more ...string) *format {
	f := &format{allowed: append([]string{"json", "yaml"}, more...)}
	cmd.Flags().VarP(f, "output", "o", "Output format: "+strings.Join(f.allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(f.allowed, cobra.ShellCompDirectiveNoFileComp)) // The flag was just added.
	return f
}

func (f *format) String() string { return f.name }
func (f *format) Type() string   { return "string" }

func (f *format) Set(name string) error {
	f.name = strings.ToLower(name)
	if !slices.Contains(f.allowed, f.name) {
		return fmt.Errorf("must be one of %s", strings.Join(f.allowed, ", "))
	}
	return nil
}

func (f *format) forPrograms() bool { return f.name == "json" || f.name == "yaml" }

// render writes value as JSON or YAML, or else calls forPeople with a writer that aligns tabs.
func render[T any](cmd *cobra.Command, f *format, value T, forPeople func(io.Writer)) error {
	switch out := cmd.OutOrStdout(); f.name {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	case "yaml":
		text, err := yaml.Marshal(value)
		if err == nil {
			_, err = out.Write(text)
		}
		return err
	default:
		table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
		forPeople(table)
		return table.Flush()
	}
}

// list is how commands with several results print them for programs.
type list[T any] struct {
	Items []T `json:"items"`
}

// printable keeps text from the cluster on its line, and from controlling the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
