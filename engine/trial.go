package engine

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/internal/agent"
	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// A trial is one go at a job. It shares nothing with another but the approvers' desk.
type trial struct {
	*runner
	job
	record  *record.Trial
	clock   *clock
	gateway *gateway.Gateway
	door    *door.Server
	urls    door.URLs
	dir     *agent.Folder
	own     map[string]string // variables that every program of the trial gets
	endings chan record.Ending
	setting agent.Setting // of the latest process

	abandon   context.CancelCauseFunc // ends the agent, and makes the cause the trial's error
	failure   error                   // why the trial could not be run to its end
	wroteLive atomic.Bool
}

// runTrial runs a job that holds a slot, up to its unjudged record. It returns nil if ctx cut the trial short, and it can be had again.
func (r *runner) runTrial(ctx context.Context, j job) *trial {
	release, err := r.takeTurn(ctx, j.scenario)
	defer release()
	if err != nil {
		return nil
	}
	own, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	started := time.Now()
	t := &trial{runner: r, job: j, clock: newClock(r, j.slot, j.scenario.Timeout), endings: make(chan record.Ending, 1), abandon: abandon}
	defer t.clock.release()
	t.record = r.newRecord(j, started)
	t.gateway = gateway.New(gateway.Config{
		Suite: r.suite, Scenario: j.scenario, Seed: r.seed, Started: started, Desk: r.Desk, Redactor: r.redactor,
		TrialID: j.id, End: t.end, Await: func(ticket *approvals.Ticket) { t.await(own, ticket) },
		StopClock: t.clock.standStill, Broke: func(cause any) { abandon(newBug(cause)) },
	})
	err = safely(func() error { return t.run(own) })
	switch {
	case ctx.Err() == nil:
		err = cmp.Or(context.Cause(own), err)
	case t.wroteLive.Load():
		err = errCutOff(t.liveTools())
	default:
		return nil
	}
	if t.failure = err; err != nil {
		t.problem(err, j.scenario.Source)
	}
	return t
}

func (r *runner) newRecord(j job, started time.Time) *record.Trial {
	return &record.Trial{
		ID: j.id, Scenario: j.scenarioID, Index: j.index, Seed: r.seed, Started: started.UTC(), Input: j.scenario.Input,
		Processes: []record.Process{}, Calls: []record.Call{},
	}
}

func (t *trial) run(ctx context.Context) (err error) {
	if t.dir, err = t.spares.Take(t.scenario.Files); err != nil {
		return err
	}
	defer t.returnFolder()
	if t.door, err = t.takeDoor(); err != nil {
		return err
	}
	t.urls = t.door.Open(t.gateway)
	defer t.returnDoor()
	return t.withFacilities(ctx, func() error {
		t.clock.start()
		t.runAgents(ctx)
		t.record.DurationMS = record.Milliseconds(t.clock.stop())
		t.door.Shut()
		t.gateway.Record(t.record)
		return t.gatherEvidence(ctx)
	})
}

func (t *trial) end(why record.Ending) {
	select {
	case t.endings <- why:
	default:
	}
}

func (t *trial) await(ctx context.Context, ticket *approvals.Ticket) {
	t.Progress.Waiting(t.scenarioID, t.index, ticket.Policy.Name)
	if !t.clock.pause() {
		t.end(record.SetAside)
		return
	}
	if t.errand != nil {
		go t.setAsideIfLeaving(ctx, ticket)
	}
	go func() {
		awaitAll(ctx, []*approvals.Ticket{ticket})
		t.clock.resume()
	}()
}

func (t *trial) problem(err error, at spec.Source) {
	t.record.Problems = append(t.record.Problems, facts.Problem(err, at))
}

func (t *trial) now() float64 { return record.Milliseconds(time.Since(t.gateway.Started)) }

func inputText(input any) string {
	if text, ok := input.(string); ok || input == nil {
		return text
	}
	return condition.Show(input)
}
