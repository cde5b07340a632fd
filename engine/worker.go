package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/internal/traces"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// keptRuns is how many runs a worker keeps loaded and built.
const keptRuns = 32

// WorkerConfig says where a worker finds the suite, which it loads again for each run.
type WorkerConfig struct {
	Name    string
	Path    string
	Options spec.Options // its Environ also holds the secrets
	// Log is given redacted lines, from many goroutines.
	Log func(text string)
	// Leaving, once closed, parks the trials that wait for a person.
	Leaving <-chan struct{}
}

// A Worker does the orders that a [Fleet] brings it, for any number of runs.
type Worker struct {
	config   WorkerConfig
	doorways *doorways
	holding  *semaphore.Weighted

	// joining has runs load one at a time, as their builds share a folder.
	joining *semaphore.Weighted
	mu      sync.Mutex
	runs    []*joined // the last used comes last
}

// A joined run has its plan, or else the reason for refusing it.
type joined struct {
	brief
	plan    *Plan
	refusal string
}

// NewWorker returns a worker, to be closed when its last order is done.
func NewWorker(config WorkerConfig) *Worker {
	return &Worker{config: config, doorways: newDoorways(), holding: semaphore.NewWeighted(maxHolding), joining: semaphore.NewWeighted(1)}
}

// Close gives back the worker's ports.
func (w *Worker) Close() { (&runner{doorways: w.doorways}).closeDoors() }

// Do has one go at a trial, and returns it judged and redacted. It calls
// waiting whenever the trial stops for a person, and so has no need of its slot.
func (w *Worker) Do(ctx context.Context, data []byte, line Line, waiting func()) ([]byte, error) {
	var o order
	if err := jsonvalue.Unmarshal(data, &o); err != nil {
		return json.Marshal(reply{Worker: w.config.Name, Refusal: "it cannot read the order; use one version of Preflight everywhere"})
	}
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	e := &errand{ctx: ctx, abandon: abandon, line: line, leaving: w.config.Leaving}
	run, err := w.join(ctx, o.Session, e)
	if err != nil {
		return nil, err
	}
	if run.refusal != "" {
		return json.Marshal(reply{Worker: w.config.Name, Refusal: run.refusal})
	}
	if o.Scenario < 0 || o.Scenario >= len(run.plan.scenarios) {
		return json.Marshal(reply{Worker: w.config.Name, Refusal: "its selection has no scenario " + o.ScenarioID})
	}
	j := job{scenario: run.plan.scenarios[o.Scenario], place: place{o.ScenarioID, o.Index}, id: o.ID, past: past{parked: o.Parked}}
	r := w.runnerFor(run, waiting)
	j.slot = &slot{all: r.slots}
	r.errand, r.Desk = e, approvals.NewBranch(e, o.Terms)
	defer r.Desk.Close()

	var end ending
	if e.begin(r.suite, j.scenario) == nil && j.slot.take(ctx) {
		end, _ = r.contain(j, func() (ending, error) { return r.play(ctx, j) }) // only a runner with a folder stops for a full disk
	}
	if end.trial == nil {
		r.Progress.Note(fmt.Sprintf("%s #%d was abandoned: %v", o.ScenarioID, o.Index, context.Cause(ctx)))
		return nil, context.Cause(ctx)
	}
	r.Progress.Finished(end.trial)
	done := reply{Worker: w.config.Name, Trial: end.trial}
	for _, ticket := range end.unheard {
		done.Unheard = append(done.Unheard, questionOf(ticket.Request))
	}
	return json.Marshal(done)
}

// runnerFor returns a runner for one go. The fleet has counted its slot already.
func (w *Worker) runnerFor(run *joined, waiting func()) *runner {
	r := &runner{Plan: run.plan, slots: semaphore.NewWeighted(1), holding: w.holding, doorways: w.doorways}
	r.Progress = workerLog{waiting, func(text string) { w.config.Log(run.plan.Redact(run.Manifest.RunID + ": " + text)) }}
	if run.Traced {
		r.traces = new(traces.Exporter) // the agent gets its TRACEPARENT here, and the coordinator exports
	}
	return r
}

// join returns a run, which it loads, checks and builds on first sight.
func (w *Worker) join(ctx context.Context, session string, e *errand) (*joined, error) {
	if run := w.recall(session); run != nil {
		return run, nil
	}
	run := &joined{}
	if err := e.tell(ctx, message{Brief: true}, &run.brief); err != nil {
		return nil, err
	}
	if err := w.joining.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer w.joining.Release(1)
	if run := w.recall(session); run != nil {
		return run, nil
	}
	var err error
	if run.plan, err = w.load(ctx, &run.brief); err == nil {
		r := w.runnerFor(run, nil)
		r.Progress.Note("joined")
		r.build(ctx)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx) // half a build is not one to keep
	} else if err != nil {
		run.refusal = err.Error()
		w.config.Log(run.Manifest.RunID + ": refused: " + run.refusal)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.runs = append(w.runs, run); len(w.runs) > keptRuns {
		w.runs = slices.Delete(w.runs, 0, 1)
	}
	return run, nil
}

func (w *Worker) recall(session string) *joined {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.IndexFunc(w.runs, func(run *joined) bool { return run.Session == session })
	if i < 0 {
		return nil
	}
	run := w.runs[i]
	w.runs = append(slices.Delete(w.runs, i, i+1), run)
	return run
}

// load makes the coordinator's plan from the worker's own files, and once more if its upstreams have schemas.
func (w *Worker) load(ctx context.Context, b *brief) (*Plan, error) {
	theirs := &b.Manifest
	if version := Version(); version != theirs.Provenance.Version {
		return nil, fmt.Errorf("it is Preflight %s, and the coordinator is %s", version, theirs.Provenance.Version)
	}
	options := w.config.Options
	options.Values = b.Values
	for {
		suite, err := spec.Load(w.config.Path, options)
		if err != nil {
			return nil, fmt.Errorf("its suite does not load:\n%s", err.Error())
		} else if suite.Digest != theirs.SuiteDigest {
			return nil, fmt.Errorf("its suite at %s is not the coordinator's: the digest is %.19s, not %.19s. Give both the same files", w.config.Path, suite.Digest, theirs.SuiteDigest)
		}
		plan, err := NewPlan(suite, Inputs{Selection: b.Selection, Shard: b.Shard, Seed: theirs.Seed, Environ: options.Environ})
		if err != nil || options.Discovered != nil {
			return plan, err
		}
		if ours := plan.Manifest("", nil); ours.VariablesDigest != theirs.VariablesDigest {
			return nil, errors.New("its variables are not the coordinator's. Give it the same values for the sensitive ones, which are not sent, and no others")
		} else if !sameAgents(&ours, theirs) {
			return nil, errors.New("its agent's code, commit or listed files are not the coordinator's, and one report cannot vouch for two agents")
		}
		if options.Discovered, err = plan.Discover(ctx); err != nil || options.Discovered == nil {
			return plan, err
		}
	}
}

// workerLog is the Progress of one go on a worker.
type workerLog struct {
	waiting func()
	log     func(string)
}

func (workerLog) Begin(*record.Manifest, int)   {}
func (workerLog) Started(string, int)           {}
func (l workerLog) Waiting(string, int, string) { l.waiting() }
func (l workerLog) Note(text string)            { l.log(text) }
func (l workerLog) Finished(trial *record.Trial) {
	l.log(fmt.Sprintf("%s #%d %s", trial.Scenario, trial.Index, cmp.Or(string(trial.Verdict), "parked")))
}
