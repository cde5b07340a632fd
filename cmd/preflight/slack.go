package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/approvals/slack"
	"github.com/preflight/preflight/cmd/preflight/internal/suitefile"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

func slackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "slack",
		Short:   "Set up approvals in Slack",
		Example: "  preflight slack manifest\n  preflight slack check",
		// Without these two, a mistyped subcommand would exit 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(slackManifestCommand(), slackCheckCommand())
	return cmd
}

func slackManifestCommand() *cobra.Command {
	var flags suiteFlags
	var mode, url string
	cmd := &cobra.Command{
		Use:     "manifest [PATH]",
		Short:   "Print the manifest of a Slack app with the fewest scopes for a suite",
		Example: "  preflight slack manifest --mode reactions\n  preflight slack manifest examples/travel --mode http --url https://preflight.example.com/slack",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var suite *spec.Suite
			if len(args) > 0 || suitefile.InWorkingDir() {
				if suite, err = flags.load(cmd, pathIn(args)); err != nil {
					return err
				}
			}
			manifest, err := slack.Manifest(suite, mode, url, os.Getenv)
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", manifest)
			}
			return err
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&mode, "mode", "", "the `MODE`: socket, http or reactions (default: the one that a run would choose)")
	cmd.Flags().StringVar(&url, "url", "", "the public https `URL` that Slack sends clicks to, in http mode")
	return cmd
}

func slackCheckCommand() *cobra.Command {
	var flags suiteFlags
	cmd := &cobra.Command{
		Use:     "check [PATH]",
		Short:   "Check a suite's Slack tokens, scopes, channels and approvers, without posting",
		Example: "  preflight slack check examples/travel",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			suite, err := flags.load(cmd, pathIn(args))
			if err != nil {
				return err
			}
			list := newChecklist(cmd, record.NewRedactor(suite.HiddenValues()).String)
			return list.end(cmd, slack.Check(cmd.Context(), suite, os.Getenv, func(f slack.Finding) { list.add(f.Level, f.Text) }))
		},
	}
	flags.register(cmd)
	return cmd
}
