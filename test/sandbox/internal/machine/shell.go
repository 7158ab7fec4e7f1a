// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package machine

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// Shell is the environment of a host command that runs on a machine.
type Shell struct {
	Nameserver string
	// Search lists the domains that complete a short name.
	Search []string
	// Path lists directories to prepend to PATH.
	Path []string
	Env  map[string]string
}

func (s Shell) resolvConf() string {
	return "nameserver " + s.Nameserver + "\nsearch " + strings.Join(s.Search, " ") + "\n"
}

// Environ returns the caller's environment as a command on the machine should have it.
func (s Shell) Environ(caller []string) []string {
	env := map[string]string{}
	for _, variable := range caller {
		name, value, _ := strings.Cut(variable, "=")
		// The host's proxy cannot be reached from the machine.
		if !slices.Contains([]string{"http_proxy", "https_proxy", "all_proxy"}, strings.ToLower(name)) {
			env[name] = value
		}
	}
	maps.Copy(env, s.Env)
	env["PATH"] = s.path(env["PATH"])

	variables := make([]string, 0, len(env))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		variables = append(variables, name+"="+env[name])
	}
	return variables
}

func (s Shell) path(caller string) string {
	return strings.Join(slices.Concat(s.Path, filepath.SplitList(caller)), ":")
}

// Script returns a shell script that runs a command, followed by the script's own arguments.
func Script(command ...string) string {
	return "#!/bin/sh\nexec " + shellquote.Join(command...) + " \"$@\"\n"
}
