package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/reports/terminal"
)

func showCommand() *cobra.Command {
	var index int
	command := &cobra.Command{
		Use:   "show [RUN] SCENARIO",
		Short: "Print the timeline of a trial",
		Long: `Print the timeline of a trial: every call, what the agent was told beside what
really happened, which policy decided and why, the state changes, the output and
the findings.

RUN is a run's folder or its id; by default the newest that was begun from this folder.
SCENARIO is an id, or a name that only one scenario has.`,
		Example: `  preflight show reply_lost
  preflight show out/nightly 'email_times_out[sent=true]' --trial 3`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return errors.New("name one scenario, as in: preflight show [RUN] SCENARIO")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("trial") && index < 1 {
				return fmt.Errorf("--trial is %d, but trials count from 1", index)
			}
			folder, scenario, err := runs.FindScenario(args)
			if err != nil {
				return err
			}
			trial, err := runs.FindTrial(folder, scenario, index)
			if err != nil {
				return err
			}
			out := command.OutOrStdout()
			return terminal.Show(out, console.TerminalOptions(out), &folder.Manifest, scenario, trial)
		},
	}
	command.Flags().IntVar(&index, "trial", 0, "the trial to show, from 1 (default: the first that did not pass)")
	return command
}
