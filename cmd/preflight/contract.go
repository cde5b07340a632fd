package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/cmd/preflight/internal/run"
	"github.com/preflight/preflight/engine/contract"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

func contractCommand() *cobra.Command {
	var f suiteFlags
	cmd := &cobra.Command{
		Use:   "contract [PATH]",
		Short: "Check each tool's examples against its simulation and its real back end",
		Long: "Check each tool's examples against its simulation and its real back end.\n\n" +
			"The exit code is 1 if one is broken or the two have drifted apart, and 3 if one could not be judged.",
		Example: "  preflight contract examples/travel",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return checkContracts(cmd, pathIn(args), f.options()) },
	}
	f.register(cmd)
	return cmd
}

func checkContracts(cmd *cobra.Command, path string, load spec.Options) error {
	base := run.Run{Streams: streams(cmd), Path: path, Load: load, Seed: record.DefaultSeed}
	suite, plan, err := base.Plan(cmd.Context())
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(suite.Tools, func(t *spec.Tool) bool { return len(t.Examples) > 0 }) {
		return errors.New(`no tool has an example; add a block such as example "found" { args = { id = "a" } } to one`)
	}
	contracts, err := contract.Run(cmd.Context(), plan)
	if err != nil {
		return exit.With(exit.Unjudged, err)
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
		verdict = record.Worse(verdict, c.Verdict)
		if c.Verdict == record.Passed {
			passed++
		}
	}
	say("%s: %d of %s passed", strings.ToUpper(string(verdict)), passed, console.Count(len(contracts), "example"))
	return exit.ForVerdict(cmd.Context(), &reports.Summary{Verdict: verdict, Interrupted: true}, nil)
}
