package main

import (
	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/run"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
)

func mergeCommand() *cobra.Command {
	var suite suiteFlags
	var m run.Merge
	cmd := &cobra.Command{
		Use:   "merge RUN...",
		Short: "Join the shards of a run, and judge the whole",
		Long: "Join the shards of a run in a new folder, judge the gate on the whole, and exit as run would.\n\n" +
			"A missing or repeated shard, or one of another suite version or agent, exits with 2.\n" +
			"If the gate reads a sensitive variable, give its value again, as the shards do not hold it.",
		Example: "  preflight run --shard 1/2 --out shards/1\n  preflight run --shard 2/2 --out shards/2\n  preflight merge shards/* --out whole",
		RunE: func(cmd *cobra.Command, args []string) error {
			m.Streams, m.Shards, m.Load, m.BaselineGiven = streams(cmd), args, suite.options(), cmd.Flags().Changed("baseline")
			return m.Run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&m.Location.Out, "out", "", "the whole run's folder `DIR` (default "+runs.Dir+"/<run id>)")
	cmd.Flags().StringVar(&m.Baseline, "baseline", "", "compare with the earlier `RUN` in every report; the exit code stays the gate's")
	suite.register(cmd)
	registerNotify(cmd, &m.Notify)
	return cmd
}
