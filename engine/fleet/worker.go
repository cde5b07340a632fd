package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/internal/slot"
	"github.com/preflight/preflight/engine/internal/trial"

	"golang.org/x/sync/semaphore"

	"github.com/preflight/preflight/approvals"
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

// A Worker executes the orders that a [Transport] brings it, for any number of runs.
type Worker struct {
	config WorkerConfig
	shared trial.SharedResources
	slots  *slot.Pool
	// loading lets one run load at a time, as their builds share a folder.
	loading *semaphore.Weighted
	mu      sync.Mutex
	runs    []*loadedRun // the last used comes last
}

type loadedRun struct {
	runInfo runInfo
	plan    *engine.Plan
	refusal string
}

// NewWorker returns a worker, to be closed when its last order is done.
func NewWorker(config WorkerConfig) *Worker {
	// The transport limits the trials that work at once.
	return &Worker{config: config, slots: slot.NewPool(math.MaxInt64, slot.MaxWaiting), loading: semaphore.NewWeighted(1)}
}

// Close gives back the worker's ports.
func (w *Worker) Close() { w.shared.Close() }

// Do executes a trial once, and returns it judged and redacted. It calls
// waiting whenever the trial stops for a person, and so has no need of its slot.
func (w *Worker) Do(ctx context.Context, data []byte, line Line, waiting func()) ([]byte, error) {
	var o order
	if err := jsonvalue.Unmarshal(data, &o); err != nil {
		return w.refuse("it cannot read the order; use one version of Preflight everywhere")
	}
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	coordinator := &coordinatorClient{ctx: ctx, abandon: abandon, line: line}
	run, err := w.loadRun(ctx, o.Session, coordinator)
	switch {
	case err != nil:
		return nil, err
	case run.refusal != "":
		return w.refuse(run.refusal)
	case o.Scenario < 0 || o.Scenario >= len(run.plan.Scenarios()):
		return w.refuse("its selection has no scenario " + o.ScenarioID)
	}

	job := trial.Job{Scenario: run.plan.Scenarios()[o.Scenario], ScenarioID: o.ScenarioID, Index: o.Index, ID: o.ID, Parked: o.Parked, Slot: w.slots.Slot()}
	defer job.Slot.Free()
	host := trial.Host{
		Shared: &w.shared, Broker: approvals.NewRemoteBroker(coordinator, o.Terms), Announce: coordinator.reportSideEffect,
		Waiting: func(string) { waiting() }, Note: w.logOf(run), Leaving: w.config.Leaving,
	}
	defer host.Broker.Close()
	config := run.plan.Config()
	config.Traced = run.runInfo.Traced // the coordinator exports the spans
	result, _ := config.Contain(job, func() (trial.Result, error) { return config.Execute(ctx, job, host), nil })
	if result.Trial == nil || result.CutOff { // the coordinator knows of any live write
		host.Note(fmt.Sprintf("%s #%d was abandoned: %v", o.ScenarioID, o.Index, context.Cause(ctx)))
		return nil, context.Cause(ctx)
	}
	host.Note(fmt.Sprintf("%s #%d %s", o.ScenarioID, o.Index, cmp.Or(string(result.Trial.Verdict), "parked")))
	done := reply{Worker: w.config.Name, Trial: result.Trial}
	for _, ticket := range result.Unheard {
		done.Unheard = append(done.Unheard, newApprovalRequest(ticket.Request))
	}
	return json.Marshal(done)
}

func (w *Worker) refuse(why string) ([]byte, error) {
	return json.Marshal(reply{Worker: w.config.Name, Refusal: why})
}

func (w *Worker) logOf(run *loadedRun) func(string) {
	return func(text string) { w.config.Log(run.plan.Redact(run.runInfo.Manifest.RunID + ": " + text)) }
}

// loadRun returns the session's run. The first call loads, checks and builds it.
func (w *Worker) loadRun(ctx context.Context, session string, coordinator *coordinatorClient) (*loadedRun, error) {
	if run := w.cachedRun(session); run != nil {
		return run, nil
	}
	run := &loadedRun{}
	if err := coordinator.send(ctx, message{RunInfo: true}, &run.runInfo); err != nil {
		return nil, err
	}
	if err := w.loading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer w.loading.Release(1)
	if run := w.cachedRun(session); run != nil {
		return run, nil
	}
	var err error
	if run.plan, err = w.load(ctx, &run.runInfo); err == nil {
		w.logOf(run)("joined")
		run.plan.Build(ctx, w.logOf(run))
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx) // do not cache an interrupted build
	} else if err != nil {
		run.refusal = err.Error()
		w.config.Log(run.runInfo.Manifest.RunID + ": refused: " + run.refusal)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.runs = append(w.runs, run)
	if len(w.runs) > keptRuns {
		w.runs = slices.Delete(w.runs, 0, 1)
	}
	return run, nil
}

func (w *Worker) cachedRun(session string) *loadedRun {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.IndexFunc(w.runs, func(run *loadedRun) bool { return run.runInfo.Session == session })
	if i < 0 {
		return nil
	}
	run := w.runs[i]
	w.runs = append(slices.Delete(w.runs, i, i+1), run)
	return run
}

// load rebuilds the coordinator's plan from the worker's own files. It loads twice if upstreams supply schemas.
func (w *Worker) load(ctx context.Context, b *runInfo) (*engine.Plan, error) {
	theirs := &b.Manifest
	if version := engine.Version(); version != theirs.Provenance.Version {
		return nil, fmt.Errorf("it is Preflight %s, and the coordinator is %s", version, theirs.Provenance.Version)
	}
	options := w.config.Options
	options.Values = b.Values
	for {
		suite, err := spec.LoadContext(ctx, w.config.Path, options)
		if err != nil {
			return nil, fmt.Errorf("its suite does not load:\n%s", err.Error())
		} else if suite.Digest != theirs.SuiteDigest {
			return nil, fmt.Errorf("its suite at %s is not the coordinator's: the digest is %.19s, not %.19s. Give both the same files", w.config.Path, suite.Digest, theirs.SuiteDigest)
		}
		plan, err := engine.NewPlan(suite, engine.Inputs{Selection: b.Selection, Shard: b.Shard, Seed: theirs.Seed, Environ: options.Environ})
		if err != nil || options.Discovered != nil {
			return plan, err
		}
		if ours := plan.Manifest("", nil); ours.VariablesDigest != theirs.VariablesDigest {
			return nil, errors.New("its variables are not the coordinator's. Give it the same values for the sensitive ones, which are not sent, and no others")
		} else if !engine.SameAgents(&ours, theirs) {
			return nil, errors.New("its agent's code, commit or listed files are not the coordinator's, and one report cannot vouch for two agents")
		}
		if options.Discovered, err = plan.Discover(ctx); err != nil || options.Discovered == nil {
			return plan, err
		}
	}
}
