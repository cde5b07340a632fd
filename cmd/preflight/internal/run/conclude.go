package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/digest"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
)

// conclude reports whatever the folder holds, however the run ended. The sender may be nil.
func conclude(ctx context.Context, streams console.Streams, writer *record.Writer, printer *terminal.Printer, sender *digest.Sender, failure error) error {
	summary, err := runs.WriteReports(writer.Folder)
	if err == nil && failure == nil {
		err = writer.EndMerge()
	}
	if summary != nil {
		printer.End(summary, writer.Dir)
	} else {
		printer.Pause() // never resumed, so that the progress display does not cover the error
	}
	err = errors.Join(failure, err)
	if record.NoRoom(err) && writer.Manifest.Merged == nil {
		err = fmt.Errorf("%w\nThe trials that finished are kept. Once there is room, finish the run with --resume %s", err, writer.Dir)
	}
	// An interrupted scheduled run sends its digest after it is resumed.
	if sender != nil && (err != nil || !summary.Interrupted || writer.Manifest.Schedule == nil) {
		warnUnsent(streams, sender.Ended(ctx, writer.Folder, summary, err))
	}
	return exit.ForVerdict(ctx, summary, errors.Join(err, writer.Close()))
}

func notifyNotStarted(ctx context.Context, streams console.Streams, request digest.Request, schedule *record.Schedule, err error, identify func() (suite, channel string)) {
	if err == nil || exit.Decided(err) || request.When == "" || ctx.Err() != nil {
		return
	}
	suite, channel := identify()
	request.Channel = cmp.Or(request.Channel, channel)
	if sendErr := request.NotStarted(ctx, suite, schedule, err); sendErr != nil && sendErr.Error() != err.Error() {
		warnUnsent(streams, sendErr)
	}
}

// warnUnsent only warns, since the exit code is the gate's.
func warnUnsent(streams console.Streams, err error) {
	if err != nil {
		streams.Warn("Slack was not told: " + err.Error())
	}
}

func readBaseline(name string, given bool, run *record.Manifest) (*reports.Baseline, error) {
	if name == "" && !given {
		return nil, nil
	}
	var baseline *reports.Baseline
	folder, err := runs.Open(name)
	if err == nil && folder.Manifest.RunID == run.RunID {
		err = fmt.Errorf("%s is the run being resumed; name an earlier one", name)
	}
	if err == nil {
		baseline, err = reports.NewBaseline(folder)
	}
	if err == nil {
		err = baseline.Fits(run)
	}
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	return baseline, nil
}
