package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
)

// invocation finds our part of an example's line, less any comment, pipe or redirection.
var invocation = regexp.MustCompile(`(?m)^  (?:source <\()?preflight( .*?)?\)?(?: +[#|>].*)?$`)

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	var walk func(cmd *cobra.Command)
	walk = func(cmd *cobra.Command) {
		own := false
		for _, match := range invocation.FindAllStringSubmatch(cmd.Example, -1) {
			words, err := shellquote.Split(match[1])
			if err != nil {
				t.Fatalf("%s: %v", match[0], err)
			}
			found, rest, err := rootCommand().Find(words)
			if err == nil {
				err = found.ParseFlags(rest)
			}
			if err == nil {
				err = found.ValidateArgs(found.Flags().Args())
			}
			if err == nil {
				err = found.ValidateFlagGroups()
			}
			if err != nil {
				t.Errorf("%s: %v", match[0], err)
			}
			own = own || strings.HasPrefix(found.CommandPath(), cmd.CommandPath())
		}
		if !own {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			walk(sub)
		}
	}
	walk(rootCommand())
}
