// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestCompareCommands(t *testing.T) {
	with := func(f flag) commands { return commands{"p run": {flags: map[string]flag{"wait": f}}} }
	for name, test := range map[string]struct {
		was, now commands
		want     []change
	}{
		"new command":     {commands{}, with(flag{}), nil},
		"new flag":        {commands{"p run": {}}, with(flag{}), nil},
		"new shorthand":   {with(flag{}), with(flag{shorthand: "w"}), nil},
		"removed command": {with(flag{}), commands{}, []change{"Command p run: removed"}},
		"removed alias":   {commands{"p run": {aliases: []string{"go"}}}, with(flag{}), []change{`Command p run: alias "go" removed`}},
		"removed flag":    {with(flag{}), commands{"p run": {}}, []change{"Flag p run --wait: removed"}},
		"lost shorthand":  {with(flag{shorthand: "w"}), with(flag{}), []change{`Flag p run --wait: shorthand changed from "w" to none`}},
		"type": {
			with(flag{valueType: "int"}), with(flag{valueType: "duration"}), []change{`Flag p run --wait: type changed from "int" to "duration"`},
		},
		"default": {with(flag{}), with(flag{defaultValue: "1s"}), []change{`Flag p run --wait: default changed from none to "1s"`}},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(compareCommands(test.was, test.now)).To(ConsistOf(test.want))
		})
	}
}
