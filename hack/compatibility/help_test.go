// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	goflag "flag"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
)

// These parse what the libraries really print, so that they fail if its format changes.

func TestParseHelpOfPackageFlag(t *testing.T) {
	var help strings.Builder
	flags := goflag.NewFlagSet("manager", goflag.ContinueOnError)
	flags.SetOutput(&help)
	flags.String("proxy-image", "tailscale:v1", "An image (default for all).\n-not-a-flag")
	flags.Duration("grace", 0, "A time.")
	flags.Bool("secure", true, "A switch.")
	flags.Bool("v", false, "One letter.")
	flags.Func("mode", "A mode.", func(string) error { return nil })
	flags.Usage()

	NewWithT(t).Expect(parseHelp(help.String())).To(Equal(command{flags: map[string]flag{
		"proxy-image": {valueType: "string", defaultValue: "tailscale:v1"},
		"grace":       {valueType: "duration"},
		"secure":      {valueType: "bool", defaultValue: "true"},
		"v":           {valueType: "bool"},
		"mode":        {valueType: "value"},
	}}))
}

func TestParseHelpOfCobra(t *testing.T) {
	run := func(*cobra.Command, []string) {}
	root := &cobra.Command{Use: "plugin"}
	root.PersistentFlags().StringP("namespace", "n", "default", "A namespace")
	migrate := &cobra.Command{Use: "migrate", Aliases: []string{"adopt"}, Example: "  --not-a-flag", Run: run}
	migrate.Flags().BoolP("yes", "y", false, "Do not ask")
	migrate.Flags().Duration("timeout", time.Minute, "How long to wait,\n--yes or not")
	migrate.AddCommand(&cobra.Command{Use: "plan NAME", Short: "Show the plan", Run: run})
	root.AddCommand(migrate)

	NewWithT(t).Expect(parseHelp(migrate.UsageString())).To(Equal(command{
		aliases:     []string{"migrate", "adopt"},
		subcommands: []string{"plan"},
		flags: map[string]flag{
			"namespace": {shorthand: "n", valueType: "string", defaultValue: "default"},
			"yes":       {shorthand: "y", valueType: "bool"},
			"timeout":   {valueType: "duration", defaultValue: "1m0s"},
		},
	}))
}
