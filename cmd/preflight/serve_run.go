package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/engine/schedule"
	"github.com/preflight/preflight/spec"
)

// Run makes the run for one of a schedule's times.
func (s *server) Run(due record.Schedule, again bool) schedule.Result {
	result := s.attempt(due, again)
	switch sc := s.schedule(due.Name); {
	case result.Unfinished:
		s.log("%s: not finished; the next start takes it up", due.Name)
	case sc != nil:
		s.log("%s: %s", due.Name, cmp.Or(string(result.Verdict), "no verdict: "+result.Problem))
		s.prune(sc)
		s.logNext(sc)
	default:
		s.log("%s: the suite no longer has this schedule", due.Name)
	}
	return result
}

func (s *server) schedule(name string) *spec.Schedule {
	if i := slices.IndexFunc(s.suite.Schedules, func(sc *spec.Schedule) bool { return sc.Name == name }); i >= 0 {
		return s.suite.Schedules[i]
	}
	return nil
}

func (s *server) attempt(due record.Schedule, again bool) schedule.Result {
	sc := s.schedule(due.Name)
	if sc == nil {
		return schedule.Result{}
	}
	if again {
		if result, taken := s.resume(sc, due); taken {
			return result
		}
	}
	standsFor := ""
	if due.Missed > 0 {
		standsFor = ", which also stands for " + count(due.Missed, "missed time")
	}
	s.log("%s: starting the run due %s%s", sc.Name, due.Due.In(sc.Timing.Zone).Format(zonedStamp), standsFor)
	err := s.before(sc)
	if s.stopping() {
		return schedule.Result{Unfinished: true}
	}
	if err == nil {
		if err = s.reload(); err != nil {
			s.said = err.Error()
		}
	}
	if err != nil {
		return s.notStarted(sc, due, err)
	}
	if sc = s.schedule(due.Name); sc == nil {
		return schedule.Result{}
	}
	f := s.flagsFor(sc, &due)
	f.baseline = s.baselineOf(sc, s.suite)
	return s.execute(f)
}

// resume finishes the run that an earlier daemon began for that time, if there is one and it still can be.
func (s *server) resume(sc *spec.Schedule, due record.Schedule) (result schedule.Result, taken bool) {
	run := schedule.Find(s.runs, due)
	if run == nil {
		return result, false
	}
	folder, err := record.Open(run.Dir)
	if err == nil {
		err = s.resumable(sc, folder)
	}
	switch {
	case s.stopping():
		return schedule.Result{Unfinished: true}, true
	case err == nil:
		s.log("%s: resuming run %s", sc.Name, run.ID)
		f := s.flagsFor(sc, &due)
		f.resume = run.Dir
		return s.execute(f), true
	}
	// What it did finish is still reported, and that may be all of it.
	if folder != nil && run.Verdict() == "" {
		if lock, err := folder.Lock(); err == nil {
			if _, err := writeReports(folder); err != nil {
				s.warn(err)
			}
			_ = lock.Close()
		}
	}
	if result.Verdict = run.Verdict(); result.Verdict == "" {
		s.log("%s: cannot resume run %s, so it starts afresh: %v", sc.Name, run.ID, err)
	}
	return result, result.Verdict != ""
}

// resumable asks beforehand, since run would tell Slack of a failure that a fresh run makes good.
func (s *server) resumable(sc *spec.Schedule, folder *record.Folder) error {
	quiet := s.command()
	quiet.SetErr(io.Discard)
	_, plan, err := s.flagsFor(sc, nil).plan(quiet, s.path)
	if err != nil {
		return err
	}
	return plan.Resumes(&folder.Manifest)
}

func (s *server) before(sc *spec.Schedule) error {
	if sc.Before == nil {
		return nil
	}
	output, err := schedule.Before(s.work, sc, s.suite.Dir, os.Environ(), s.redactor)
	if s.recalled && output != "" {
		output = "(Its output is withheld: the suite has not loaded since the restart, so its secrets are not known.)"
	}
	if output != "" && err != nil {
		return fmt.Errorf("%w:\n%s", err, output)
	} else if output != "" {
		s.log("%s: the before command printed:\n%s", sc.Name, output)
	}
	return err
}

func (s *server) notStarted(sc *spec.Schedule, due record.Schedule, cause error) schedule.Result {
	problem := s.redactor.String(cause.Error())
	if err := s.flagsFor(sc, &due).notify.notStarted(s.command(), s.suite.Name, &due, errors.New(problem)); err != nil {
		s.warn(fmt.Errorf("the failure could not be sent to Slack: %w", err))
	}
	return schedule.Result{Problem: problem}
}

// execute takes the path of preflight run, which also tells Slack.
func (s *server) execute(f *runFlags) (result schedule.Result) {
	err := f.run(s.command(), []string{s.path})
	ended, began := errors.AsType[*exit](err)
	if began {
		err = ended.cause
	}
	if run := schedule.Find(s.runs, *f.schedule); run != nil && (began || err == nil) {
		result.Verdict = run.Verdict()
	}
	// A run that failed to start by itself has been reported, and is not tried again.
	if result.Verdict == "" && s.stopping() && (err == nil || s.work.Err() != nil) {
		return schedule.Result{Unfinished: true}
	}
	if result.Verdict == "" {
		result.Problem = s.redactor.String(cmp.Or(err, errors.New("it left no whole report")).Error())
	} else if err != nil {
		s.warn(err)
	}
	return result
}

func (s *server) stopping() bool { return s.cmd.Context().Err() != nil }

// command returns the surroundings of a run: the daemon's output, and nobody at a terminal.
func (s *server) command() *cobra.Command {
	cmd := &cobra.Command{}
	cmd.SetContext(s.work)
	cmd.SetIn(strings.NewReader(""))
	cmd.SetOut(s.cmd.OutOrStdout())
	cmd.SetErr(s.cmd.ErrOrStderr())
	return cmd
}

func (s *server) flagsFor(sc *spec.Schedule, due *record.Schedule) *runFlags {
	f := &runFlags{
		suiteFlags: suiteFlags{vars: slices.Concat(s.vars, sc.Vars), varFiles: s.varFiles},
		selection:  record.Selection{Only: sc.Only, Categories: sc.Categories, Tags: sc.Tags, Trials: sc.Trials},
		parallel:   cmp.Or(sc.Parallel, defaultParallel()), seed: defaultSeed,
		approvals: sc.Approvals, approvalTimeout: sc.ApprovalTimeout,
		runs: s.runs, schedule: due, drain: s.cmd.Context().Done(),
	}
	if sc.Notify != "never" {
		f.notify = notifyFlags{when: sc.Notify, channel: sc.Channel}
	}
	return f
}

// baselineOf returns the folder of a schedule's baseline, which is a run's id, or a path from the suite.
func (s *server) baselineOf(sc *spec.Schedule, suite *spec.Suite) string {
	if sc.Baseline == "" || filepath.IsAbs(sc.Baseline) {
		return sc.Baseline
	}
	for _, run := range schedule.Runs(s.runs) {
		if run.ID == sc.Baseline || filepath.Base(run.Dir) == sc.Baseline {
			return run.Dir
		}
	}
	return filepath.Join(suite.Dir, sc.Baseline)
}

func (s *server) prune(sc *spec.Schedule) {
	retention := schedule.Retention{Dir: s.runs, Suite: s.suite.Name, Schedule: sc, Seals: []string{record.AttestationFile, record.SignOffFile}}
	for _, other := range s.suite.Schedules {
		if other.Baseline != "" {
			retention.Baselines = append(retention.Baselines, s.baselineOf(other, s.suite))
		}
	}
	pruned, err := retention.Prune(time.Now())
	if len(pruned) > 0 {
		s.log("%s: pruned %s: %s", sc.Name, count(len(pruned), "run"), strings.Join(pruned, ", "))
	}
	if err != nil {
		s.warn(err)
	}
}
