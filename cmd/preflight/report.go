package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/html"
	"github.com/preflight/preflight/reports/junit"
	"github.com/preflight/preflight/reports/markdown"
)

var formats = []struct {
	file  string
	write func(io.Writer, *record.Folder, *reports.Summary) error
}{{record.HTMLReport, html.Write}, {record.MarkdownReport, markdown.Write}, {record.JUnitReport, junit.Write}}

// writeReports summarises the folder and writes every format. The summary is nil only if the folder cannot be read.
func writeReports(folder *record.Folder) (*reports.Summary, error) {
	summary, err := reports.Summarize(folder)
	if err != nil {
		return nil, err
	}
	err = reports.Write(folder, summary)
	for _, format := range formats {
		err = errors.Join(err, folder.WriteFile(format.file, func(w io.Writer) error { return format.write(w, folder, summary) }))
	}
	return summary, err
}

func reportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "report RUN",
		Short:   "Rebuild a run's reports from its folder",
		Long:    "Rebuild a run's reports from its folder. RUN is the folder, or the run's id.",
		Example: "  preflight report .preflight/runs/RUN_ID",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			folder, err := openRun(args[0])
			if err != nil {
				return err
			}
			summary, err := writeReports(folder)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "The run's verdict is %s. Its reports are rebuilt: %s\n", summary.Verdict, filepath.Join(folder.Dir, record.HTMLReport))
			return err
		},
	}
}
