package run

import (
	"sync"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/terminal"
)

// A failFast is the Progress that drains a run at the first trial after which its gate cannot pass.
type failFast struct {
	engine.Progress
	printer *terminal.Printer
	drain   chan struct{}

	mu        sync.Mutex
	scenarios map[string]*tally
	stopped   bool
}

// A tally is what a scenario's trials so far mean for its verdict.
type tally struct {
	planned    *record.Scenario
	forgivable int
	decision   string
}

// newFailFast counts the trials that the folder already holds.
func newFailFast(folder *record.Folder, printer *terminal.Printer) (*failFast, error) {
	f := &failFast{Progress: printer, printer: printer, drain: make(chan struct{}), scenarios: map[string]*tally{}}
	planned := folder.Manifest.Scenarios
	if shard := folder.Manifest.Shard; shard != nil {
		planned = shard.Whole // a pass rate is over the trials of all shards
	}
	for i := range planned {
		f.scenarios[planned[i].ID] = &tally{planned: &planned[i]}
	}
	for trial, err := range folder.Trials() {
		if err != nil {
			return nil, err
		}
		f.scenarios[trial.Scenario].add(trial)
	}
	return f, nil
}

func (f *failFast) Finished(trial *record.Trial) {
	f.Progress.Finished(trial)
	f.mu.Lock()
	defer f.mu.Unlock()
	if failed := f.scenarios[trial.Scenario].add(trial); failed && !f.stopped {
		f.stopped = true
		close(f.drain)
		f.printer.StopEarly(trial.Scenario + " failed, and --fail-fast starts no more trials.")
	}
}

// add counts the trial, and reports whether it fails the scenario whatever the others do.
func (s *tally) add(trial *record.Trial) (failed bool) {
	if s == nil || trial.Verdict != record.Passed && trial.Verdict != record.Failed {
		return false
	}
	if s.decision == "" {
		s.decision = trial.Decision
	}
	inconsistent := s.planned.Consistent && trial.Decision != s.decision
	if !trial.Forgivable() {
		return inconsistent || trial.Verdict == record.Failed
	}
	s.forgivable++
	return inconsistent || record.BelowPassRate(s.forgivable, s.planned.Trials, s.planned.MinPassRate)
}
