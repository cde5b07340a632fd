package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/preflight/preflight/cmd/preflight/internal/digest"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/cmd/preflight/internal/starter"
	"github.com/preflight/preflight/cmd/preflight/internal/suitefile"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
)

// An execution holds what is needed after the trials end. It must not hold the suite or the
// plan, so that they can be freed before the reports are built.
type execution struct {
	printer *terminal.Printer
	sender  *digest.Sender // nil unless Slack is to be told
	writer  *record.Writer
	failure error // what cut the trials short

	nextIfPassed, nextIfFailed string
}

func (r *Run) execute(ctx context.Context) error {
	e := &execution{printer: r.Streams.GatePrinter()}
	err := r.runTrials(ctx, e)
	if e.sender != nil {
		defer e.sender.Close()
	}
	if err != nil {
		return err
	}
	err = conclude(ctx, r.Streams, e.writer, e.printer, e.sender, e.failure)
	if err == nil {
		fmt.Fprint(r.Streams.Out, e.nextIfPassed)
	} else if end, _ := errors.AsType[*exit.Error](err); end != nil && end.Code == exit.Failed {
		fmt.Fprint(r.Streams.Out, e.nextIfFailed)
	}
	return err
}

// runTrials returns an error only if the run could not begin. It makes every check before it writes to the folder.
func (r *Run) runTrials(ctx context.Context, e *execution) error {
	suite, plan, err := r.Plan(ctx)
	if err != nil {
		return err
	}
	if r.Schedule == nil {
		e.nextIfPassed, e.nextIfFailed = starter.Next(suite, suitefile.AsArgument(r.Path), true), starter.Next(suite, suitefile.AsArgument(r.Path), false)
	}
	folder, err := r.folderFor(plan)
	if err != nil {
		return err
	}
	baseline, err := readBaseline(r.Baseline, r.Given["baseline"], &folder.Manifest)
	if err != nil {
		return err
	}
	e.sender, err = r.Notify.Sender(ctx, folder.Manifest.Channel)
	if r.Schedule != nil {
		warnUnsent(r.Streams, err) // a scheduled run goes ahead without its digest
	} else if err != nil {
		return err
	}
	broker, closeBroker, err := r.openBroker(ctx, suite, plan, folder, e.printer)
	if err != nil {
		return err
	}
	defer closeBroker()
	options := engine.Options{Parallel: r.Parallel, Broker: broker, Progress: e.printer, Drain: r.Drain}
	disconnect, err := r.connectFleet(ctx, plan, &options)
	if err != nil {
		return err
	}
	defer disconnect()
	if e.writer, err = r.openFolder(plan, folder, baseline); err != nil {
		return err
	}
	var stopper *failFast
	if r.FailFast {
		if stopper, err = newFailFast(folder, e.printer); err != nil {
			return errors.Join(err, e.writer.Close())
		}
		options.Progress, options.Drain = stopper, stopper.drain
	}
	journal, err := openApprovalJournal(broker, suite, e.writer.Dir)
	if err != nil {
		return errors.Join(err, e.writer.Close())
	}
	defer journal.Close()

	e.failure = e.runWatched(ctx, plan, options)
	if stopper != nil && stopper.stopped {
		broker.Pause() // as after an interrupt, the open requests are left for a resume
	}
	closeBroker() // while its journal is still open
	if e.failure == nil {
		e.failure = errors.Join(plan.NoteEdits(e.writer), reports.JudgeSensitiveGate(e.writer.Folder, suite))
	}
	return nil
}

// folderFor describes the run's folder, without making it.
func (r *Run) folderFor(plan *engine.Plan) (*record.Folder, error) {
	if r.resumed == nil {
		manifest := plan.Manifest(r.Path, r.stored())
		manifest.Schedule = r.Schedule
		return &record.Folder{Dir: r.Location.Folder(manifest.RunID), Manifest: manifest}, nil
	}
	if err := plan.Resumes(&r.resumed.Manifest); err != nil {
		return nil, fmt.Errorf("cannot resume %s: %w. Give the flags that it began with, or start a new run", r.Resume, err)
	}
	return r.resumed, nil
}

// openFolder creates or resumes the run's folder, and saves its baseline if there is one.
func (r *Run) openFolder(plan *engine.Plan, folder *record.Folder, baseline *reports.Baseline) (*record.Writer, error) {
	if r.resumed == nil {
		return r.Location.Create(folder.Manifest, baseline.Keep)
	}
	writer, err := folder.MendAndResume(func() (bool, error) {
		notes, err := plan.SetAsideDamage(folder)
		for _, note := range notes {
			r.Streams.Warn(note)
		}
		return notes != nil, err
	})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(plan.NoteResumed(writer), baseline.Keep(folder)); err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	return writer, nil
}

func (e *execution) runWatched(ctx context.Context, plan *engine.Plan, options engine.Options) error {
	if e.sender != nil {
		stop := e.sender.Watch(ctx, e.writer.Folder, &options)
		defer stop()
	}
	return plan.Run(ctx, e.writer, options)
}
