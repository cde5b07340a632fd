package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine/record"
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
				err = terminal.Diff(out, terminalOptions(out), diff)
			}
			if diff.Regressed {
				return &exit{exitFailed, err}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the comparison as JSON")
	return cmd
}

func compareRuns(old, now string) (*diff.Diff, error) {
	before, err := openRun(old)
	if err != nil {
		return nil, err
	}
	after, err := openRun(now)
	if err != nil {
		return nil, err
	}
	baseline, err := reports.NewBaseline(before)
	if err != nil {
		return nil, err
	}
	return baseline.Compare(after)
}

// readBaseline returns the run that --baseline names, or nil without the flag.
func readBaseline(cmd *cobra.Command, name string, run *record.Manifest) (*reports.Baseline, error) {
	if name == "" && !cmd.Flags().Changed("baseline") {
		return nil, nil
	}
	var baseline *reports.Baseline
	folder, err := openRun(name)
	if err == nil && folder.Manifest.RunID == run.RunID {
		err = fmt.Errorf("%s is the run being resumed; name an earlier one", name)
	}
	if err == nil {
		baseline, err = reports.NewBaseline(folder)
	}
	if err == nil {
		err = baseline.Fits(run)
	}
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	return baseline, nil
}
