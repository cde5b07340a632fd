package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/run"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine/record"
)

func debugCommand() *cobra.Command {
	var suite suiteFlags
	var d run.Debug
	cmd := &cobra.Command{
		Use:   "debug [PATH] SCENARIO",
		Short: "Run one trial on this terminal, with no timeout",
		Long: "Run one trial on this terminal, with no timeout. Each call is printed as it happens, and the trial's folder is kept.\n\n" +
			"Python's breakpoint() stops here. For any other debugger, or an IDE, use --wait.",
		Example: "  preflight debug reply_lost\n  preflight debug examples/travel charge_drops_connection --wait",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return errors.New("name one scenario, as in: preflight debug [PATH] SCENARIO")
			}
			return nil
		},
		ValidArgsFunction: fromScenarios(namesOrIDs),
		RunE: func(cmd *cobra.Command, args []string) error {
			last := len(args) - 1
			d.Streams, d.Path, d.Scenario, d.Load = streams(cmd), pathIn(args[:last]), args[last], suite.options()
			return d.Run(cmd.Context())
		},
	}
	suite.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&d.Wait, "wait", false, "start no agent, and print the environment for one that you start")
	flags.Int64Var(&d.Seed, "seed", record.DefaultSeed, "the seed `N` of the ids that simulated tools make")
	flags.StringVar(&d.Replay, "replay", "", "answer for the model and real tools from the cassettes in `DIR`")
	flags.StringVar(&d.Location.Out, "out", "", "the run's folder `DIR` (default "+runs.Dir+"/<run id>)")
	return cmd
}
