package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/suitefile"
)

func validateCommand() *cobra.Command {
	flags := suiteFlags{refuseUnsignable: true}
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "validate [PATH]",
		Short:   "Load and check a suite, without starting anything",
		Example: "  preflight validate examples/travel",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if asJSON {
				return suitefile.ValidateJSON(cmd.Context(), cmd.OutOrStdout(), pathIn(args), flags.options())
			}
			suite, err := flags.load(cmd, pathIn(args))
			if err != nil {
				return err
			}
			for _, gap := range suite.Gaps() {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning:", gap.Summary)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "The suite is valid: %s, %s, %s.\n",
				console.Count(len(suite.Scenarios), "scenario"), console.Count(len(suite.Tools), "tool"), console.Count(len(suite.Agents), "agent"))
			return err
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the mistakes, warnings and gaps as JSON, with source ranges")
	return cmd
}
