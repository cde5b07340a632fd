package main

import (
	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/suitefile"
)

func fmtCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "fmt [PATH]...",
		Short: "Rewrite a suite's files in the standard layout",
		Long: "Rewrite a suite's files in the standard layout, and name those that changed.\n\n" +
			"PATH is a folder of *.hcl files, or one file. What its suite block includes is formatted too.\n" +
			"A file keeps its owner, mode, links, encoding and line endings. One with a syntax error is left alone, and the exit code is 2.",
		Example: "  preflight fmt\n  preflight fmt --check examples/travel",
		RunE:    func(cmd *cobra.Command, args []string) error { return suitefile.Format(streams(cmd), args, check) },
	}
	cmd.Flags().BoolVar(&check, "check", false, "change nothing, and exit with 1 if a file would change")
	return cmd
}
