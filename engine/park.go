package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/internal/judge"
	"github.com/preflight/preflight/engine/record"
)

// maxParked stops an agent that leaves at every new question from being run for ever.
const maxParked = 20

// An ending is what one go at a job came to.
type ending struct {
	// Trial is fit to store. It is nil if the go was cut short, and has no verdict if it is to be parked.
	trial *record.Trial
	// Unheard are the tickets that a trial is parked on.
	unheard []*approvals.Ticket
}

// finish takes a job, which holds a slot, to its verdict. If the agent leaves
// before a person has decided, the trial is parked, and run again once they have.
func (r *runner) finish(ctx context.Context, j job) (err error) {
	for {
		r.Progress.Started(j.scenarioID, j.index)
		var e ending
		if r.Fleet == nil {
			e = r.play(ctx, j)
		} else {
			e, err = r.dispatch(ctx, j)
		}
		if e.trial == nil {
			return err
		}
		store := r.folder.Append
		if len(e.unheard) > 0 {
			store = r.folder.Park
		}
		if err := store(e.trial); err != nil {
			return fmt.Errorf("cannot record a trial in %s: %w", r.folder.Dir, err)
		}
		if len(e.unheard) == 0 {
			r.traces.Export(e.trial)
			r.Progress.Finished(e.trial)
			return nil
		}
		j.parked = append(j.parked, *e.trial)
		if j.slot.free(); !awaitAll(ctx, e.unheard) || !j.slot.take(ctx) {
			return nil
		}
	}
}

// play has one go at a job that holds a slot, and judges the trial unless it is to be parked.
func (r *runner) play(ctx context.Context, j job) ending {
	trial, unheard := r.runTrial(ctx, j)
	if trial == nil {
		return ending{}
	}
	// A sensitive variable is kept out of the record, but is no secret of the agent's to leak.
	trial.Leaks = slices.DeleteFunc(trial.Leaks, func(l record.Leak) bool { return strings.HasPrefix(l.Secret, "var.") })
	trial.Parked = j.parked
	if len(unheard) == 0 || len(trial.Problems) > 0 || judge.NotRepeated(trial) != nil || judge.WroteForReal(trial) || len(j.parked) >= maxParked {
		return r.judged(j, trial)
	}
	trial.Parked = nil
	return ending{r.storable(trial), unheard}
}

func (r *runner) judged(j job, trial *record.Trial) ending {
	trial.DropModelAnswers()
	trial.Result = judge.Trial(r.suite, j.scenario, trial, r.redactor)
	return ending{trial: r.storable(trial)}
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
