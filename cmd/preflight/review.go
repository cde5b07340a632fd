package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/review"
)

func reviewCommand() *cobra.Command {
	var r review.Review
	cmd := &cobra.Command{
		Use:   "review RUN",
		Short: "Sign a run off, in Slack or with a key",
		Long: "Collect the sign-off of the gate's roles: post the run to Slack, or with --key record your signed vote. RUN is the folder, or the run's id.\n" +
			"Exits 0 if it is signed off, 1 if it is rejected, 2 on a bad set-up, and 3 without a decision, as when votes are short of the quorum.",
		Example: "  preflight review .preflight/runs/RUN_ID --timeout 4h\n  preflight review run --key key.pem\n" +
			"  preflight review run --key key.pem --reject --reason 'Refunds are too slow.'",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("key") && r.Key == "" { // an unset shell variable must not post to Slack
				return errors.New("--key is empty; name the file of your private key")
			}
			r.Streams, r.Name = streams(cmd), args[0]
			return r.Run(cmd.Context())
		},
	}
	cmd.Flags().DurationVar(&r.Timeout, "timeout", time.Hour, "wait this `DURATION` for a decision")
	cmd.Flags().StringVar(&r.Mode, "mode", "", "the Slack `MODE`: socket, http or reactions (default: the suite's)")
	cmd.Flags().BoolVar(&r.Replace, "replace", false, "ask again about a run that is already signed off or rejected; with --key, replace your vote")
	cmd.Flags().StringVar(&r.Key, "key", "", "approve with this Ed25519 private key, a PKCS#8 PEM `FILE`, and ask nobody in Slack")
	cmd.Flags().BoolVar(&r.Reject, "reject", false, "with --key, reject the run")
	cmd.Flags().StringVar(&r.Reason, "reason", "", "with --key, the `TEXT` that says why; a rejection or an override needs it")
	cmd.Flags().StringArrayVar(&r.Merge, "merge", nil, "add the signed votes from the signoff.json `FILE` of another copy of the run")
	for _, inSlack := range []string{"timeout", "mode"} {
		cmd.MarkFlagsMutuallyExclusive("key", inSlack)
		cmd.MarkFlagsMutuallyExclusive("merge", inSlack)
	}
	return cmd
}
