package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/internal/agent"
	"github.com/preflight/preflight/engine/internal/cassette"
	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/traces"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Options are how a plan is run.
type Options struct {
	Parallel int // at least 1
	Desk     *approvals.Desk
	Progress Progress
	// Drain, once closed, starts no more trials. Those under way finish, but for any that wait for a person.
	Drain <-chan struct{}
	// Fleet, if set, runs the trials in this process's place.
	Fleet Fleet
}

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

type runner struct {
	*Plan
	Options
	folder *record.Writer
	slots  *semaphore.Weighted
	// holding bounds the agents that stay alive, outside any slot, while people decide.
	holding *semaphore.Weighted
	traces  *traces.Exporter // nil unless the OTEL variables ask for them
	brief   *brief           // set if there is a fleet
	errand  *errand          // set on a worker
	*doorways
}

// Doorways are what the trials of one process share, even those of different runs.
type doorways struct {
	mu     sync.Mutex
	doors  []*door.Server          // idle
	fixed  map[string]*door.Server // by gateway_address
	spares agent.Spares
	turns  sync.Map // a semaphore for each address that one trial uses at a time
}

func newDoorways() *doorways { return &doorways{fixed: map[string]*door.Server{}} }

const maxHolding = 32

// A job is one trial to run.
type job struct {
	scenario *spec.Scenario
	place
	id   string
	slot *slot
	past
	tape *cassette.Tape // of the go under way; nil without cassettes
}

// A past is what an unfinished trial has done so far.
type past struct {
	parked  []record.Trial
	written []record.LiveWrite // under an earlier runner
}

// A place is a trial's position in a run, by the scenario's id as it is recorded.
type place struct {
	scenarioID string
	index      int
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
	r := &runner{Plan: p, Options: options, folder: folder, slots: semaphore.NewWeighted(int64(options.Parallel)), holding: semaphore.NewWeighted(maxHolding)}
	r.doorways = newDoorways()
	r.Progress.Begin(&folder.Manifest, len(finished))
	r.traces = traces.Open(ctx, &folder.Manifest, func(text string) { r.Progress.Note(p.Redact(text)) })
	defer r.traces.Close()
	if r.Fleet != nil {
		// Each worker bounds the agents that it keeps alive.
		r.brief, r.holding = r.newBrief(), semaphore.NewWeighted(math.MaxInt64)
	} else if r.unbuilt == nil {
		r.build(ctx)
	}

	trialCtx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	starting, stopStarting := context.WithCancel(trialCtx)
	defer stopStarting()
	go r.drain(trialCtx, stopStarting, abort)
	var trials sync.WaitGroup
jobs:
	for i, planned := range folder.Manifest.Scenarios {
		for index := planned.Offset + 1; index <= planned.Offset+planned.Trials; index++ {
			at := place{planned.ID, index}
			if finished[at] {
				continue
			}
			held := &slot{all: r.slots}
			if !held.take(starting) || r.drained() {
				held.free()
				break jobs
			}
			id := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", folder.Manifest.RunID, planned.ID, index))
			j := job{scenario: p.scenarios[i], place: at, id: fmt.Sprintf("%x", id[:10]), slot: held, past: pasts[at]}
			trials.Go(func() {
				defer held.free()
				if err := safely(func() error { return r.finish(trialCtx, j) }); err != nil {
					abort(err)
				}
			})
		}
	}
	trials.Wait()
	r.closeDoors()
	if cause := context.Cause(trialCtx); ctx.Err() == nil && !errors.Is(cause, errDrained) {
		return cause
	}
	return nil
}

var errDrained = errors.New("the run was drained")

func (r *runner) drained() bool {
	select {
	case <-r.Drain:
		return true
	default:
		return false
	}
}

// drain waits for Drain and then for every slot. What is left by then waits for people, and is dropped.
func (r *runner) drain(ctx context.Context, stopStarting func(), abort func(error)) {
	select {
	case <-r.Drain:
		if stopStarting(); r.slots.Acquire(ctx, int64(r.Parallel)) == nil {
			abort(errDrained)
		}
	case <-ctx.Done():
	}
}

func progressOf(folder *record.Folder) (finished map[place]bool, pasts map[place]past, err error) {
	finished, pasts = map[place]bool{}, map[place]past{}
	for trial, err := range folder.Trials() {
		if err != nil {
			return nil, nil, err
		}
		finished[place{trial.Scenario, trial.Index}] = true
	}
	for trial, err := range folder.Parked() {
		if err != nil {
			return nil, nil, err
		}
		if at := (place{trial.Scenario, trial.Index}); !finished[at] {
			pasts[at] = past{parked: append(pasts[at].parked, *trial)}
		}
	}
	for write, err := range folder.LiveWrites() {
		if err != nil {
			return nil, nil, err
		}
		if at := (place{write.Scenario, write.Index}); !finished[at] {
			pasts[at] = past{pasts[at].parked, append(pasts[at].written, *write)}
		}
	}
	return finished, pasts, nil
}

// build runs each distinct build once. A failure makes an error of every trial that needs the agent.
func (r *runner) build(ctx context.Context) {
	r.unbuilt = map[*spec.Agent]error{}
	results := map[string]error{}
	for _, a := range r.agents() {
		if a.Build == nil {
			continue
		}
		command := agent.BuildCommand(r.suite, a, r.environ)
		command.Redactor = r.redactor
		key := fmt.Sprintf("%q %q", command.Dir, command.Args)
		if _, built := results[key]; !built {
			r.Progress.Note("building " + a.Name)
			results[key] = succeed(ctx, command)
		}
		if err := results[key]; err != nil {
			r.unbuilt[a] = fmt.Errorf("the build of %s failed: %w", a.Name, err)
		}
	}
}

// succeed runs a command that must exit with 0.
func succeed(ctx context.Context, command agent.Command) error {
	exit, err := agent.Run(ctx, command)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("it exited with %d:\n%s", exit.Code, exit.LastLines(20))
	}
	return err
}
