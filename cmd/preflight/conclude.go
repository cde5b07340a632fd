package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/digest"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
)

// conclude reports whatever the folder holds, however the run ended. The sender may be nil.
func conclude(cmd *cobra.Command, writer *record.Writer, printer *terminal.Printer, sender *digest.Sender, failure error) error {
	summary, err := writeReports(writer.Folder)
	if summary != nil {
		printer.End(summary, writer.Dir)
	} else {
		printer.Pause() // for good, so that the live area does not cover the error
	}
	if err = errors.Join(failure, err); record.NoRoom(err) && writer.Manifest.Merged == nil {
		err = fmt.Errorf("%w\nThe trials that finished are kept. Once there is room, finish the run with --resume %s", err, writer.Dir)
	}
	// A scheduled run that was only interrupted will be resumed, and told of then.
	if sender != nil && (err != nil || !summary.Interrupted || writer.Manifest.Schedule == nil) {
		warnUnsent(cmd, sender.Ended(cmd.Context(), writer.Folder, summary, err))
	}
	return exitFor(cmd, summary, errors.Join(err, writer.Close()))
}

// exitFor ends the command as its verdict requires. The summary may be nil after an error.
func exitFor(cmd *cobra.Command, summary *reports.Summary, err error) error {
	switch {
	case err != nil:
		return &exit{exitUnjudged, err}
	case summary.Interrupted && cmd.Context().Err() != nil:
		return &exit{code: exitInterrupted}
	case summary.Verdict == record.Failed:
		return &exit{code: exitFailed}
	case summary.Verdict != record.Passed && summary.Verdict != record.Skipped:
		return &exit{code: exitUnjudged}
	}
	return nil
}
