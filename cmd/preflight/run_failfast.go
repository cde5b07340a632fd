package main

import (
	"sync"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/terminal"
)

// A brake drains a run at the first trial after which its gate cannot pass.
type brake struct {
	engine.Progress
	printer *terminal.Printer
	drain   chan struct{}

	mu        sync.Mutex
	scenarios map[string]*standing
	pulled    bool
}

// A standing is what a scenario's trials so far mean for its verdict.
type standing struct {
	*record.Scenario
	forgivable int
	decision   string
}

// failFast wraps the options' Progress, and counts the trials that the folder already holds.
func failFast(folder *record.Folder, printer *terminal.Printer, options *engine.Options) (*brake, error) {
	b := &brake{Progress: options.Progress, printer: printer, drain: make(chan struct{}), scenarios: map[string]*standing{}}
	planned := folder.Manifest.Scenarios
	if shard := folder.Manifest.Shard; shard != nil {
		planned = shard.Whole // a pass rate is over the trials of all shards
	}
	for i := range planned {
		b.scenarios[planned[i].ID] = &standing{Scenario: &planned[i]}
	}
	for trial, err := range folder.Trials() {
		if err != nil {
			return nil, err
		}
		b.scenarios[trial.Scenario].failsWith(trial)
	}
	options.Progress, options.Drain = b, b.drain
	return b, nil
}

func (b *brake) Finished(trial *record.Trial) {
	b.Progress.Finished(trial)
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.pulled && b.scenarios[trial.Scenario].failsWith(trial) {
		b.pulled = true
		close(b.drain)
		b.printer.StopEarly(trial.Scenario + " failed, and --fail-fast starts no more trials.")
	}
}

// failsWith counts the trial, and reports whether it fails the scenario whatever the others do.
func (s *standing) failsWith(trial *record.Trial) bool {
	if s == nil || trial.Verdict != record.Passed && trial.Verdict != record.Failed {
		return false
	}
	if s.decision == "" {
		s.decision = trial.Decision
	}
	inconsistent := s.Consistent && trial.Decision != s.decision
	if !trial.Forgivable() {
		return inconsistent || trial.Verdict == record.Failed
	}
	s.forgivable++
	return inconsistent || record.BelowPassRate(s.forgivable, s.Trials, s.MinPassRate)
}
