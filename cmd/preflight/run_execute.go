package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/digest"
	"github.com/preflight/preflight/cmd/preflight/internal/starter"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
)

// An execution is what outlasts a run's trials. It must not hold the suite or the
// plan: a large suite and its reports, in memory together, would be the run's peak.
type execution struct {
	*runFlags
	cmd     *cobra.Command
	printer *terminal.Printer
	sender  *digest.Sender // nil unless Slack is to be told
	writer  *record.Writer
	failure error // what cut the trials short

	nextIfPassed, nextIfFailed string
}

// execute runs the suite at path, in a new folder unless there is an earlier one to finish.
func (f *runFlags) execute(cmd *cobra.Command, path string, earlier *record.Folder) error {
	e := &execution{runFlags: f, cmd: cmd, printer: newPrinter(cmd)}
	err := e.runTrials(path, earlier)
	if e.sender != nil {
		defer e.sender.Close()
	}
	if err != nil {
		return err
	}
	err = conclude(cmd, e.writer, e.printer, e.sender, e.failure)
	if err == nil {
		fmt.Fprint(cmd.OutOrStdout(), e.nextIfPassed)
	} else if end, _ := errors.AsType[*exit](err); end != nil && end.code == exitFailed {
		fmt.Fprint(cmd.OutOrStdout(), e.nextIfFailed)
	}
	return err
}

// runTrials returns an error only if the run could not begin. All that can refuse it comes before the folder is touched.
func (e *execution) runTrials(path string, earlier *record.Folder) error {
	suite, plan, err := e.plan(e.cmd, path)
	if err != nil {
		return err
	}
	if e.schedule == nil {
		e.nextIfPassed, e.nextIfFailed = starter.Next(suite, asArgument(path), true), starter.Next(suite, asArgument(path), false)
	}
	folder, err := e.folderFor(plan, path, earlier)
	if err != nil {
		return err
	}
	baseline, err := readBaseline(e.cmd, e.baseline, &folder.Manifest)
	if err != nil {
		return err
	}
	if e.sender, err = e.notify.sender(e.cmd, folder.Manifest.Channel); e.schedule != nil {
		warnUnsent(e.cmd, err) // the night's run is still worth having
	} else if err != nil {
		return err
	}
	broker, closeDesk, err := openBroker(e.cmd, e.approvals, suite, plan, folder, e.printer)
	if err != nil {
		return err
	}
	defer closeDesk()
	options := engine.Options{Parallel: e.parallel, Broker: broker, Progress: e.printer, Drain: e.drain}
	var brake *brake
	if e.failFast {
		if brake, err = failFast(folder, e.printer, &options); err != nil {
			return err
		}
	}
	disconnect, err := e.temporal.connect(e.cmd, e.runFlags, plan, &options)
	if err != nil {
		return err
	}
	defer disconnect()
	if e.writer, err = e.claim(plan, folder, baseline, earlier != nil); err != nil {
		return err
	}
	journal, err := keepApprovals(broker, suite, e.writer.Dir)
	if err != nil {
		return errors.Join(err, e.writer.Close())
	}
	defer journal.Close()

	e.failure = e.runWatched(plan, options)
	if brake != nil && brake.pulled {
		broker.Pause() // as after an interrupt, the open requests are left for a resume
	}
	closeDesk() // while its journal is still open
	if e.failure == nil {
		e.failure = errors.Join(plan.NoteEdits(e.writer), reports.JudgeSensitiveGate(e.writer.Folder, suite))
	}
	return nil
}

// folderFor describes the run's folder, without making it.
func (f *runFlags) folderFor(plan *engine.Plan, path string, earlier *record.Folder) (*record.Folder, error) {
	if earlier == nil {
		manifest := plan.Manifest(path, f.commandLine(path))
		manifest.Schedule = f.schedule
		return &record.Folder{Dir: folderOf(f.out, f.runs, manifest), Manifest: manifest}, nil
	}
	if err := plan.Resumes(&earlier.Manifest); err != nil {
		return nil, fmt.Errorf("cannot resume %s: %w. Give the flags that it began with, or start a new run", f.resume, err)
	}
	return earlier, nil
}

// claim makes the run's folder or takes it up again, with its baseline if there is one.
func (f *runFlags) claim(plan *engine.Plan, folder *record.Folder, baseline *reports.Baseline, resumed bool) (*record.Writer, error) {
	if !resumed {
		return createRun(f.out, f.runs, folder.Manifest, baseline.Keep)
	}
	writer, err := folder.Resume()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(plan.NoteResumed(writer), baseline.Keep(folder)); err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	return writer, nil
}

func (e *execution) runWatched(plan *engine.Plan, options engine.Options) error {
	if e.sender != nil {
		stop := e.sender.Watch(e.cmd.Context(), e.writer.Folder, &options)
		defer stop()
	}
	return plan.Run(e.cmd.Context(), e.writer, options)
}
