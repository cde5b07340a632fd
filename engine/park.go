package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/internal/judge"
	"github.com/preflight/preflight/engine/record"
)

// maxParked stops an agent that leaves at every new question from being run for ever.
const maxParked = 20

// finish takes a job, which holds a slot, to its verdict. If the agent leaves
// before a person has decided, the trial is parked, and run again once they have.
func (r *runner) finish(ctx context.Context, j job) error {
	for {
		r.Progress.Started(j.scenarioID, j.index)
		trial, unheard := r.runTrial(ctx, j)
		if trial == nil {
			return nil
		}
		// A sensitive variable is kept out of the record, but is no secret of the agent's to leak.
		trial.Leaks = slices.DeleteFunc(trial.Leaks, func(l record.Leak) bool { return strings.HasPrefix(l.Secret, "var.") })
		trial.Parked = j.parked
		if len(unheard) == 0 || len(trial.Problems) > 0 || judge.NotRepeated(trial) != nil || judge.WroteForReal(trial) || len(j.parked) >= maxParked {
			trial.DropModelAnswers()
			trial.Result = judge.Trial(r.suite, j.scenario, trial, r.redactor)
			if err := r.folder.Append(r.storable(trial)); err != nil {
				return err
			}
			r.traces.Export(trial)
			r.Progress.Finished(trial)
			return nil
		}

		trial.Parked = nil
		if err := r.folder.Park(r.storable(trial)); err != nil {
			return err
		}
		j.parked = append(j.parked, *trial)
		if !awaitAll(ctx, unheard) || r.slots.Acquire(ctx, 1) != nil {
			return nil
		}
	}
}

func (r *runner) storable(trial *record.Trial) *record.Trial {
	r.redactor.Struct(trial)
	trial.Trim()
	return trial
}

func awaitAll(ctx context.Context, tickets []*approvals.Ticket) bool {
	for _, ticket := range tickets {
		select {
		case <-ticket.Done():
		case <-ctx.Done():
			return false
		}
	}
	return true
}
