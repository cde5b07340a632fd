package serve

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

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/digest"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/cmd/preflight/internal/run"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/engine/schedule"
	"github.com/preflight/preflight/spec"
)

// Run executes the run that is due, logs its result, and prunes old runs.
func (s *server) Run(due record.Schedule, resuming bool) schedule.Result {
	result := s.attempt(due, resuming)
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

func (s *server) attempt(due record.Schedule, resuming bool) schedule.Result {
	sc := s.schedule(due.Name)
	if sc == nil {
		return schedule.Result{}
	}
	if resuming {
		if result, taken := s.resume(sc, due); taken {
			return result
		}
	}
	standsFor := ""
	if due.Missed > 0 {
		standsFor = ", which also stands for " + console.Count(due.Missed, "missed time")
	}
	s.log("%s: starting the run due %s%s", sc.Name, due.Due.In(sc.Timing.Zone).Format(zonedStamp), standsFor)
	err := s.before(sc)
	if s.stopping() {
		return schedule.Result{Unfinished: true}
	}
	if err == nil {
		if err = s.reload(); err != nil {
			s.lastLogged = err.Error()
		}
	}
	if err != nil {
		return s.notStarted(sc, due, err)
	}
	sc = s.schedule(due.Name) // as reloaded
	if sc == nil {
		return schedule.Result{}
	}
	r := s.runFor(sc, &due)
	r.Baseline = s.baselineOf(sc, s.suite)
	return s.execute(r)
}

// resume finishes the run that an earlier daemon began for that time, if there is one and it still can be.
func (s *server) resume(sc *spec.Schedule, due record.Schedule) (result schedule.Result, taken bool) {
	found := schedule.Find(s.config.Runs, due)
	if found == nil {
		return result, false
	}
	folder, err := record.Open(found.Dir)
	if err == nil {
		err = s.resumable(sc, folder)
	}
	switch {
	case s.stopping():
		return schedule.Result{Unfinished: true}, true
	case err == nil:
		s.log("%s: resuming run %s", sc.Name, found.ID)
		r := s.runFor(sc, &due)
		r.Resume = found.Dir
		return s.execute(r), true
	}
	// It cannot be resumed, but its finished trials get their reports. If all had finished, that gives a verdict.
	if folder != nil && found.Verdict() == "" {
		if lock, err := folder.Lock(); err == nil {
			if _, err := runs.WriteReports(folder); err != nil {
				s.warn(err)
			}
			_ = lock.Close()
		}
	}
	result.Verdict = found.Verdict()
	if result.Verdict == "" {
		s.log("%s: cannot resume run %s, so it starts afresh: %v", sc.Name, found.ID, err)
	}
	return result, result.Verdict != ""
}

// resumable checks without running, since a failed resume would be sent to Slack although a fresh run follows.
func (s *server) resumable(sc *spec.Schedule, folder *record.Folder) error {
	r := s.runFor(sc, nil)
	r.Streams.Err = io.Discard
	_, plan, err := r.Plan(s.work)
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
	if err := s.runFor(sc, &due).Notify.NotStarted(s.work, s.suite.Name, &due, errors.New(problem)); err != nil {
		s.warn(fmt.Errorf("the failure could not be sent to Slack: %w", err))
	}
	return schedule.Result{Problem: problem}
}

// execute makes the run, which sends its own digest.
func (s *server) execute(r run.Run) (result schedule.Result) {
	err := r.Run(s.work)
	ended, began := errors.AsType[*exit.Error](err)
	if began {
		err = ended.Cause
	}
	if found := schedule.Find(s.config.Runs, *r.Schedule); found != nil && (began || err == nil) {
		result.Verdict = found.Verdict()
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

func (s *server) stopping() bool { return s.serving.Err() != nil }

// runFor returns the run that a schedule asks for. Its input is empty, so it never prompts.
func (s *server) runFor(sc *spec.Schedule, due *record.Schedule) run.Run {
	r := run.Run{
		Streams: s.config.Streams, Path: s.config.Path, Load: s.config.Load, Location: runs.Location{Parent: s.config.Runs},
		Selection: record.Selection{Only: sc.Only, Categories: sc.Categories, Tags: sc.Tags, Trials: sc.Trials},
		Parallel:  cmp.Or(sc.Parallel, run.DefaultParallel()), Seed: record.DefaultSeed, Approvals: sc.Approvals,
		Schedule: due, Drain: s.serving.Done(),
	}
	r.Streams.In = strings.NewReader("")
	r.Load.Vars, r.Load.ApprovalTimeout = slices.Concat(r.Load.Vars, sc.Vars), sc.ApprovalTimeout
	if sc.Notify != "never" {
		r.Notify = digest.Request{When: sc.Notify, Channel: sc.Channel}
	}
	return r
}

// baselineOf returns the folder of a schedule's baseline, which is a run's id, or a path from the suite.
func (s *server) baselineOf(sc *spec.Schedule, suite *spec.Suite) string {
	if sc.Baseline == "" || filepath.IsAbs(sc.Baseline) {
		return sc.Baseline
	}
	for _, found := range schedule.Runs(s.config.Runs) {
		if found.ID == sc.Baseline || filepath.Base(found.Dir) == sc.Baseline {
			return found.Dir
		}
	}
	return filepath.Join(suite.Dir, sc.Baseline)
}

func (s *server) prune(sc *spec.Schedule) {
	retention := schedule.Retention{Dir: s.config.Runs, Suite: s.suite.Name, Schedule: sc, Seals: []string{record.AttestationFile, record.SignOffFile}}
	for _, other := range s.suite.Schedules {
		if other.Baseline != "" {
			retention.Baselines = append(retention.Baselines, s.baselineOf(other, s.suite))
		}
	}
	pruned, err := retention.Prune(time.Now())
	if len(pruned) > 0 {
		s.log("%s: pruned %s: %s", sc.Name, console.Count(len(pruned), "run"), strings.Join(pruned, ", "))
	}
	if err != nil {
		s.warn(err)
	}
}
