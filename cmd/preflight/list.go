package main

import (
	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/suitefile"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/terminal"
)

func listCommand() *cobra.Command {
	var flags suiteFlags
	var selection record.Selection
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list [PATH]",
		Short:   "Print a suite's scenarios, with its matrix expanded",
		Example: "  preflight list examples/travel --category retry",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if asJSON {
				return suitefile.ListJSON(cmd.Context(), cmd.OutOrStdout(), pathIn(args), flags.options(), selection)
			}
			suite, err := flags.load(cmd, pathIn(args))
			if err != nil {
				return err
			}
			scenarios, err := engine.Select(suite, selection)
			if err != nil {
				return err
			}
			described := engine.Describe(scenarios, 0)
			record.NewRedactor(suite.HiddenValues()).Struct(&described)
			return terminal.List(cmd.OutOrStdout(), console.TerminalOptions(cmd.OutOrStdout()), described)
		},
	}
	flags.register(cmd)
	registerSelection(cmd, &selection)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the scenarios as JSON, with source ranges")
	return cmd
}
