package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/internal/goroutines"
	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/internal/slot"
	"github.com/preflight/preflight/engine/internal/traces"
	"github.com/preflight/preflight/engine/internal/trial"
	"github.com/preflight/preflight/engine/record"
)

// Options are how a plan is run.
type Options struct {
	Parallel int // at least 1
	Broker   *approvals.Broker
	Progress Progress
	// Drain, once closed, starts no more trials. Those under way finish, but for any that wait for a person.
	Drain <-chan struct{}
	// Fleet, if set, runs the trials in this process's place.
	Fleet Fleet
	// Debugger, if set, follows the plan's one trial.
	Debugger *Debugger
}

// A Debugger follows one trial as it happens, and a Command is what it is asked to have a person start.
type (
	Debugger = trial.Debugger
	Command  = process.Command
)

// Progress is told what a run is doing, from many goroutines.
type Progress interface {
	// Begin comes first. Done is the number of trials that an earlier runner finished.
	Begin(manifest *record.Manifest, done int)
	Started(scenario string, index int)
	Waiting(scenario string, index int, policy string)
	// Finished is called before the trial gives up its slot.
	Finished(trial *record.Trial)
	Note(text string)
}

// A Fleet runs trials elsewhere.
type Fleet interface {
	Executor(run *Run) Executor
}

// An Executor runs a job once. Its error ends the run.
type Executor func(ctx context.Context, job trial.Job) (trial.Result, error)

// A Run is a plan under way.
type Run struct {
	Plan    *Plan
	Options Options
	Folder  *record.Writer

	slots   *slot.Pool
	traces  *traces.Exporter // nil unless the OTEL variables ask for them
	execute Executor
}

// Run runs the trials that the folder does not hold yet, and appends each as it
// finishes. When ctx ends it stops every agent, and drops the unfinished trials,
// but for any that wrote to a live system: those are errors, and are never run again.
func (p *Plan) Run(ctx context.Context, folder *record.Writer, options Options) error {
	finished, pasts, err := progressOf(folder.Folder)
	if err == nil {
		err = p.keepSources(folder.Folder)
	}
	if err != nil {
		return err
	}
	r := &Run{Plan: p, Options: options, Folder: folder}
	options.Progress.Begin(&folder.Manifest, len(finished))
	r.traces = traces.Open(ctx, &folder.Manifest, func(text string) { options.Progress.Note(p.Redact(text)) })
	defer r.traces.Close()
	p.config.Traced, p.config.Debugger = r.traces != nil, options.Debugger

	if options.Fleet != nil {
		// Each worker bounds the agents that it keeps alive.
		r.slots, r.execute = slot.NewPool(int64(options.Parallel), math.MaxInt64), options.Fleet.Executor(r)
		return r.schedule(ctx, finished, pasts)
	}
	if p.config.BuildErrors == nil {
		p.Build(ctx, options.Progress.Note)
	}
	shared := &trial.SharedResources{}
	defer shared.Close()
	r.slots, r.execute = slot.NewPool(int64(options.Parallel), slot.MaxWaiting), r.localExecutor(shared)
	return r.schedule(ctx, finished, pasts)
}

// schedule starts each unfinished trial as a slot comes free, and waits for them all.
func (r *Run) schedule(ctx context.Context, finished map[place]bool, pasts map[place]past) error {
	trialCtx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	starting, stopStarting := context.WithCancel(trialCtx)
	defer stopStarting()
	go r.drain(trialCtx, stopStarting, abort)

	trials := goroutines.NewPool()
	for at, job := range r.jobs() {
		if finished[at] {
			continue
		}
		job.Slot, job.Parked = r.slots.Slot(), pasts[at].parked
		if err := job.Slot.Take(starting); err != nil || r.drained() {
			job.Slot.Free()
			break
		}
		trials.Go(func() {
			defer job.Slot.Free()
			if err := trial.Safely(func() error { return r.finish(trialCtx, job, pasts[at].written) }); err != nil {
				abort(err)
			}
		})
	}
	trials.Close()
	if cause := context.Cause(trialCtx); ctx.Err() == nil && !errors.Is(cause, errDrained) {
		return cause
	}
	return nil
}

func (r *Run) jobs() iter.Seq2[place, trial.Job] {
	return func(yield func(place, trial.Job) bool) {
		for i, planned := range r.Folder.Manifest.Scenarios {
			for index := planned.Offset + 1; index <= planned.Offset+planned.Trials; index++ {
				id := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", r.Folder.Manifest.RunID, planned.ID, index))
				job := trial.Job{Scenario: r.Plan.scenarios[i], ScenarioID: planned.ID, Index: index, ID: fmt.Sprintf("%x", id[:10])}
				if !yield(place{planned.ID, index}, job) {
					return
				}
			}
		}
	}
}

var errDrained = errors.New("the run was drained")

func (r *Run) drained() bool {
	select {
	case <-r.Options.Drain:
		return true
	default:
		return false
	}
}

// drain waits for Drain and then for every slot. What is left by then waits for people, and is dropped.
func (r *Run) drain(ctx context.Context, stopStarting func(), abort func(error)) {
	select {
	case <-r.Options.Drain:
		stopStarting()
		if idle := r.slots.TakeAll(ctx); idle {
			abort(errDrained)
		}
	case <-ctx.Done():
	}
}
