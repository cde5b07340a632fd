package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/run"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine/record"
)

func exploreCommand() *cobra.Command {
	var suite suiteFlags
	var e run.Explore
	cmd := &cobra.Command{
		Use:   "explore [PATH]",
		Short: "Find failures that nobody wrote, by breaking each call of a scenario in turn",
		Long: "Find failures that nobody wrote, by breaking each call of a scenario in turn.\n\n" +
			"The exit code is 1 if anything was found, 0 if not, and 3 if nothing was but something could not be judged or confirmed.",
		Example: "  preflight explore examples/travel --only 'books_a_trip[trip=lisbon]' --var agent=hasty --depth 2 --write found.hcl",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			e.Streams, e.Path, e.Load, e.MaxTrialsGiven = streams(cmd), pathIn(args), suite.options(), cmd.Flags().Changed("max-trials")
			return e.Run(cmd.Context())
		},
	}
	suite.register(cmd)
	registerSelection(cmd, &e.Selection)
	flags, o := cmd.Flags(), &e.Search
	flags.StringVar(&e.Write, "write", "", "write the findings as scenarios to `FILE`")
	flags.StringVar(&e.Location.Out, "out", "", "the run's folder `DIR` (default "+runs.Dir+"/<run id>)")
	flags.IntVar(&o.Depth, "depth", 1, "inject up to `N` faults at once, each on a call that the one before revealed")
	flags.IntVar(&o.Random, "random", 0, "sample `N` sets of faults and permissions, in place of trying each fault")
	flags.Int64Var(&o.Seed, "seed", record.DefaultSeed, "the seed `N` of the sample, and of the ids that simulated tools make")
	flags.BoolVar(&o.Hang, "hang", false, "also try calls that hang for a minute")
	flags.IntVar(&o.Parallel, "parallel", run.DefaultParallel(), "run `N` trials at once")
	flags.IntVar(&o.MaxTrials, "max-trials", 2000, "stop searching after `N` trials; --random raises the default")
	flags.DurationVar(&o.MaxTime, "max-time", 30*time.Minute, "stop searching after this `TIME`")
	flags.Float64Var(&o.MaxCost, "max-cost", 0, "stop searching at this model `COST` (default none)")
	return cmd
}
