package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
)

func validateCommand() *cobra.Command {
	var flags suiteFlags
	cmd := &cobra.Command{
		Use:     "validate [PATH]",
		Short:   "Load and check a suite, without starting anything",
		Example: "  preflight validate examples/travel",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			suite, err := flags.load(cmd, pathIn(args))
			if err != nil {
				return err
			}
			for _, gap := range suite.Gaps() {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning:", gap)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "The suite is valid: %s, %s, %s.\n",
				console.Count(len(suite.Scenarios), "scenario"), console.Count(len(suite.Tools), "tool"), console.Count(len(suite.Agents), "agent"))
			return err
		},
	}
	flags.register(cmd)
	return cmd
}
