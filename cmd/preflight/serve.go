package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/cmd/preflight/internal/serve"
)

func serveCommand() *cobra.Command {
	var suite suiteFlags
	var d serve.Daemon
	cmd := &cobra.Command{
		Use:   "serve [PATH]",
		Short: "Run a suite on its schedules, and serve the dashboard",
		Long: "Run a suite at the times that its schedule blocks give, one run at a time, and serve the dashboard.\n\n" +
			"A time missed while it was down is caught up once, and a run that was cut off is resumed.\n" +
			"SIGTERM or Ctrl-C lets the trials under way finish, and exits 0.",
		Example: "  preflight serve examples/nightly",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			d.Streams, d.Path, d.Load = streams(cmd), pathIn(args), suite.options()
			return d.Run(cmd.Context())
		},
	}
	suite.register(cmd)
	registerDashboard(cmd, &d.Listen, &d.IndexDir)
	cmd.Flags().StringVar(&d.Runs, "runs", runs.Dir, "keep the runs, and how far each schedule has come, in `DIR`")
	cmd.Flags().DurationVar(&d.DrainTimeout, "drain-timeout", 5*time.Minute, "on SIGTERM, give the trials under way this `DURATION` to finish")
	return cmd
}
