package main

import (
	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/run"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
)

func replayCommand() *cobra.Command {
	var suite suiteFlags
	var r run.Replay
	cmd := &cobra.Command{
		Use:   "replay RUN SCENARIO",
		Short: "Run a recorded trial against today's agent, and see where it goes another way",
		Long: "Run a recorded trial against today's agent, and see where it goes another way.\n\n" +
			"The exit code is 1 if a trial fails or the trials end differently, and otherwise as for run.",
		Example: "  preflight replay .preflight/runs/RUN_ID charge_drops_connection --trials 100",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.Streams, r.From, r.Scenario, r.Load = streams(cmd), args[0], args[1], suite.options()
			return r.Run(cmd.Context())
		},
	}
	suite.register(cmd)
	flags := cmd.Flags()
	flags.IntVar(&r.Trials, "trials", 10, "run it `N` times")
	flags.IntVar(&r.Trial, "trial", 0, "replay trial `N` (default the first that did not pass)")
	flags.IntVar(&r.Parallel, "parallel", run.DefaultParallel(), "run `N` trials at once")
	flags.StringVar(&r.Dir, "dir", "", "the suite's folder `DIR`, where the agent is, if it has moved")
	flags.StringVar(&r.Location.Out, "out", "", "the new run's folder `DIR` (default "+runs.Dir+"/<run id>)")
	return cmd
}
