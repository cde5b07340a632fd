package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/diff"
	"github.com/preflight/preflight/reports/terminal"
)

func diffCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say what changed from one run to another",
		Long: "Say what changed from one run to another. Each is a folder, or a run's id.\n\n" +
			"The exit code is 1 on a regression: a scenario that passed and now does not, an added one that fails,\n" +
			"or a gate requirement newly unmet. It is 2 if a run cannot be read.",
		Example: "  preflight diff runs/main runs/branch",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			diff, err := compareRuns(args[0], args[1])
			if err != nil {
				return err
			}
			if out := cmd.OutOrStdout(); asJSON {
				encoder := json.NewEncoder(out)
				encoder.SetIndent("", "  ")
				err = encoder.Encode(diff)
			} else {
				err = terminal.Diff(out, console.TerminalOptions(out), diff)
			}
			if diff.Regressed {
				return exit.With(exit.Failed, err)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the comparison as JSON")
	return cmd
}

func compareRuns(old, now string) (*diff.Diff, error) {
	before, err := runs.Open(old)
	if err != nil {
		return nil, err
	}
	after, err := runs.Open(now)
	if err != nil {
		return nil, err
	}
	baseline, err := reports.NewBaseline(before)
	if err != nil {
		return nil, err
	}
	return baseline.Compare(after)
}
