package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine/record"
)

func reportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "report RUN",
		Short:   "Rebuild a run's reports from its folder",
		Long:    "Rebuild a run's reports from its folder. RUN is the folder, or the run's id.",
		Example: "  preflight report .preflight/runs/RUN_ID",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			folder, err := runs.Open(args[0])
			if err != nil {
				return err
			}
			summary, err := runs.WriteReports(folder)
			if err != nil {
				return err
			}
			result := cmp.Or(summary.Headline, "The run's verdict is "+string(summary.Verdict))
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s. Its reports are rebuilt: %s\n", result, filepath.Join(folder.Dir, record.HTMLReport))
			return err
		},
	}
}
