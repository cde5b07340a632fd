// Package simulated runs a tool's simulate block on the trial's world.
package simulated

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/world"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// A Backend simulates one call. Its caller must have the world to itself meanwhile.
type Backend struct {
	World *world.World
	Env   condition.Env // what the simulation's expressions see

	// Emit evaluates the events just before the commit, and returns what sends them.
	Emit func(emits []spec.Emit, value func(*spec.Expr) (any, error)) (send func(), err error)

	// Result is the answer of a tool that computes none. Recorded makes it the answer whatever the simulation would say.
	Result   any
	Recorded bool
	Stale    bool // read the state from before the latest write
	// StepsDone were taken by a partial write under the same key. A provider that honours keys takes only the rest.
	StepsDone int
	StopAfter int // steps; 0 for all
	// Locals are set by Call. With StepsDone they are given, since the steps taken have changed what they were read from.
	Locals world.Locals
}

// Call implements [backend.Backend]. The world changes only if there is no error.
func (b *Backend) Call(request backend.Request) (outcome backend.Outcome, err error) {
	tool := request.Tool
	simulation := cmp.Or(tool.Simulation, &spec.Simulation{})
	if b.Recorded {
		simulation = &spec.Simulation{Locals: simulation.Locals, Steps: simulation.Steps, Emits: simulation.Emits}
	}
	begin := b.World.Draft
	if b.Stale {
		begin = b.World.StaleDraft
	}
	draft := begin(b.Env)
	if b.StepsDone > 0 {
		draft.Restore(b.Locals)
	} else {
		b.Locals = draft.Define(simulation.Locals)
		reject, err := draft.Reject(simulation.Rejects)
		if err != nil {
			return outcome, err
		} else if reject != nil {
			return rejection(reject, simulation.Reply, draft)
		}
	}
	last := max(cmp.Or(b.StopAfter, len(simulation.Steps)), b.StepsDone)
	if err := draft.Apply(simulation.Steps[b.StepsDone:last]); err != nil {
		return outcome, err
	}
	if b.StopAfter > 0 {
		commit(tool, draft)
		return backend.Outcome{StepsDone: last}, nil
	}
	if tool.HandoffTo != nil {
		to, err := draft.Value(tool.HandoffTo)
		if err != nil {
			return outcome, err
		}
		outcome.HandoffTo, _ = to.(string)
	}
	if outcome.Result, err = b.result(tool, simulation, draft); err != nil {
		return outcome, err
	}
	if len(simulation.Emits) > 0 {
		if outcome.SendEvents, err = b.Emit(simulation.Emits, draft.Value); err != nil {
			return outcome, err
		}
	}
	commit(tool, draft)
	outcome.Status = http.StatusOK
	return outcome, nil
}

func (b *Backend) result(tool *spec.Tool, simulation *spec.Simulation, draft *world.Draft) (result any, err error) {
	result = b.Result
	switch {
	case tool.Signal == spec.SignalAsk || tool.Signal == spec.SignalApproval:
		return result, nil
	case simulation.Result != nil:
		if result, err = draft.Value(simulation.Result); err != nil {
			return nil, err
		}
	}
	if tool.Output != nil && simulation == tool.Simulation {
		if err := tool.Output.Validate(result); err != nil {
			return nil, fmt.Errorf("the simulated result of %s breaks its output_schema: %w", tool.Name, err)
		}
	}
	return result, nil
}

func commit(tool *spec.Tool, draft *world.Draft) {
	if tool.Writes() {
		draft.CommitWrite()
	} else if tool.Simulation != nil && len(tool.Simulation.Steps) > 0 {
		draft.Commit()
	}
}
