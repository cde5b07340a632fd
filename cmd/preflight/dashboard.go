package main

import (
	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/cmd/preflight/internal/serve"
	"github.com/preflight/preflight/reports/dashboard"
)

func dashboardCommand() *cobra.Command {
	var d serve.Dashboard
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve the history of runs as web pages, with /healthz and /metrics",
		Long: "Serve the history of runs as web pages, with /healthz and /metrics. It is read-only.\n\n" +
			"An address other than loopback needs a token in " + dashboard.TokenVariable + ". A browser gives\n" +
			"it as the password, with any user name, and Prometheus as a bearer token.",
		Example: "  preflight dashboard\n  preflight dashboard --runs /var/lib/preflight/runs --listen 127.0.0.1:9000",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := d.Address(); err != nil {
				return err
			}
			if err := checkRuns(cmd, d.Index.Runs); err != nil {
				return err
			}
			if err := d.Index.Check(cmd.Context()); err != nil {
				return err
			}
			stop, err := d.Start(cmd.Context(), streams(cmd), nil)
			if err != nil {
				return err
			}
			<-cmd.Context().Done()
			stop()
			return nil
		},
	}
	registerDashboard(cmd, &d.Listen, &d.Index.Dir)
	cmd.Flags().StringVar(&d.Index.Runs, "runs", runs.Dir, "the folder `DIR` that holds the runs")
	return cmd
}

func registerDashboard(cmd *cobra.Command, listen, indexDir *string) {
	cmd.Flags().StringVar(listen, "listen", "127.0.0.1:8470", "serve the dashboard at `HOST:PORT`; beyond loopback it needs "+dashboard.TokenVariable)
	registerIndexDir(cmd, indexDir)
}
