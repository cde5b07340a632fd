package run

import (
	"sync"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
)

// A failFast is the Progress that drains a run at the first trial after which its gate cannot pass.
type failFast struct {
	engine.Progress
	printer *terminal.Printer
	drain   chan struct{}

	mu        sync.Mutex
	scenarios reports.Standings
	stopped   bool
}

// newFailFast counts the trials that the folder already holds.
func newFailFast(folder *record.Folder, printer *terminal.Printer) (*failFast, error) {
	f := &failFast{Progress: printer, printer: printer, drain: make(chan struct{})}
	planned := folder.Manifest.Scenarios
	if shard := folder.Manifest.Shard; shard != nil {
		planned = shard.Whole // a pass rate is over the trials of all shards
	}
	f.scenarios = reports.NewStandings(planned)
	for trial, err := range folder.Trials() {
		if err != nil {
			return nil, err
		}
		f.scenarios.Add(trial)
	}
	return f, nil
}

func (f *failFast) Finished(trial *record.Trial) {
	f.Progress.Finished(trial)
	f.mu.Lock()
	defer f.mu.Unlock()
	verdict := f.scenarios.Add(trial)
	if verdict == record.Failed && !f.stopped {
		f.stopped = true
		close(f.drain)
		f.printer.StopEarly(trial.Scenario + " failed, and --fail-fast starts no more trials.")
	}
}
