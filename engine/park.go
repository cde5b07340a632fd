package engine

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/internal/agent"
	"github.com/preflight/preflight/engine/internal/facts"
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
func (r *runner) finish(ctx context.Context, j job) error {
	for {
		e, err := r.contain(j, func() (ending, error) { return r.haveGo(ctx, j) })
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

func (r *runner) haveGo(ctx context.Context, j job) (ending, error) {
	r.Progress.Started(j.scenarioID, j.index)
	switch {
	case len(j.written) > 0:
		return r.cutOff(j), nil
	case r.Fleet != nil:
		return r.dispatch(ctx, j)
	}
	return r.play(ctx, j)
}

// play has one go at a job that holds a slot, and judges the trial unless it is to be parked.
func (r *runner) play(ctx context.Context, j job) (ending, error) {
	t := r.runTrial(ctx, j)
	if t == nil {
		return ending{}, nil
	}
	trial, unheard := t.record, t.gateway.Unheard()
	// A sensitive variable is kept out of the record, but is no secret of the agent's to leak.
	trial.Leaks = slices.DeleteFunc(trial.Leaks, func(l record.Leak) bool { return strings.HasPrefix(l.Secret, "var.") })
	trial.Parked = j.parked
	if len(unheard) == 0 || len(trial.Problems) > 0 || judge.NotRepeated(trial) != nil || judge.WroteForReal(trial) || len(j.parked) >= maxParked {
		e := r.judged(j, trial)
		if err := t.lackedRoom(); err != nil {
			return ending{}, fmt.Errorf("trials cannot have their folders in %s: %w; make room there, or set TMPDIR to another folder", os.TempDir(), err)
		}
		t.saveCassette()
		return e, nil
	}
	trial.Parked = nil
	trial.Findings = judge.Parked(r.suite, j.scenario, trial, r.redactor)
	return ending{r.storable(trial), unheard}, nil
}

// lackedRoom returns the reason if a trial that did not pass may owe that to the disk. It is then left for a resume.
func (t *trial) lackedRoom() error {
	switch {
	case t.record.Verdict == record.Passed || t.errand != nil || t.wroteLive.Load():
		return nil
	case record.NoRoom(t.failure):
		return t.failure
	}
	return agent.CheckRoom()
}

func (r *runner) judged(j job, trial *record.Trial) ending {
	trial.DropModelAnswers()
	if broken := safely(func() error { trial.Result = judge.Trial(r.suite, j.scenario, trial, r.redactor); return nil }); broken != nil {
		return r.unjudged(j, trial, broken)
	}
	return ending{trial: r.storable(trial)}
}

// lost judges a go that left no record, for what the parked ones before it did.
func (r *runner) lost(j job, started time.Time, problem error) ending {
	trial := r.newRecord(j, started)
	trial.Parked, trial.Problems = j.parked, []record.Problem{facts.Problem(problem, j.scenario.Source)}
	return r.judged(j, trial)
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
