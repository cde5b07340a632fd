package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/contract"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

func contractCommand() *cobra.Command {
	f := runFlags{seed: defaultSeed}
	cmd := &cobra.Command{
		Use:   "contract [PATH]",
		Short: "Check each tool's examples against its simulation and its real back end",
		Long: "Check each tool's examples against its simulation and its real back end.\n\n" +
			"The exit code is 1 if one is broken or the two have drifted apart, and 3 if one could not be judged.",
		Example: "  preflight contract examples/travel",
		Args:    cobra.MaximumNArgs(1),
		RunE:    f.checkContracts,
	}
	f.register(cmd)
	return cmd
}

func (f *runFlags) checkContracts(cmd *cobra.Command, args []string) error {
	suite, plan, err := f.plan(cmd, pathIn(args))
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(suite.Tools, func(t *spec.Tool) bool { return len(t.Examples) > 0 }) {
		return errors.New(`no tool has an example; add a block such as example "found" { args = { id = "a" } } to one`)
	}
	contracts, err := contract.Run(cmd.Context(), plan)
	if err != nil {
		return &exit{exitUnjudged, err}
	}
	say := func(format string, args ...any) {
		fmt.Fprintln(cmd.OutOrStdout(), terminal.Clean(fmt.Sprintf(format, args...)))
	}
	verdict, passed := record.Skipped, 0
	for _, c := range contracts {
		say("%-7s %s: %s (%s)", c.Verdict, c.Tool, c.Example, cmp.Or(strings.Join(c.Sides, " and "), "neither side"))
		for _, breach := range c.Breaches {
			say("        %s:%d: %s", c.Source.File, c.Source.Line, breach)
		}
		if c.Untried != "" {
			say("        the real tool was not called: %s", c.Untried)
		}
		if verdict = record.Worse(verdict, c.Verdict); c.Verdict == record.Passed {
			passed++
		}
	}
	say("%s: %d of %s passed", strings.ToUpper(string(verdict)), passed, count(len(contracts), "example"))
	return exitFor(cmd, &reports.Summary{Verdict: verdict, Interrupted: true}, nil)
}
