package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/review"
)

func reviewCommand() *cobra.Command {
	var r review.Review
	cmd := &cobra.Command{
		Use:   "review RUN",
		Short: "Ask the gate's roles in Slack to sign a run off",
		Long: "Post a run's summary and report to Slack, and collect sign-off from the gate's roles. RUN is the folder, or the run's id.\n" +
			"Exits 0 if it is signed off, 1 if it is rejected, 2 on a bad set-up, and 3 without a decision.",
		Example: "  preflight review .preflight/runs/RUN_ID --timeout 4h",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.Streams, r.Name = streams(cmd), args[0]
			return r.Run(cmd.Context())
		},
	}
	cmd.Flags().DurationVar(&r.Timeout, "timeout", time.Hour, "wait this `DURATION` for a decision")
	cmd.Flags().StringVar(&r.Mode, "mode", "", "the Slack `MODE`: socket, http or reactions (default: the suite's)")
	cmd.Flags().BoolVar(&r.Replace, "replace", false, "ask again about a run that is already signed off or rejected")
	return cmd
}
