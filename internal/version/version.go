// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package version says which release a program is.
package version

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
)

// stamp is set by the linker.
var stamp string

// String returns the version that the linker set, or else the module version that `go install` resolved.
func String() string {
	if info, ok := debug.ReadBuildInfo(); stamp == "" && ok && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "devel")
	}
	return cmp.Or(stamp, "devel")
}

// Bind adds the flag --version.
func Bind(flags *flag.FlagSet) {
	flags.BoolFunc("version", "Print the version and exit.", func(string) error {
		fmt.Println(String())
		os.Exit(0)
		return nil
	})
}
