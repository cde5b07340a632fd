// Package trial runs one execution of a trial: it opens the trial's resources, runs its agents,
// gathers the evidence and has it judged. Start at [Config.Execute].
package trial

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/internal/cassette"
	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/internal/judge"
	"github.com/preflight/preflight/engine/internal/model"
	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/internal/slot"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Config is what the trials of a run have in common. They only read it.
type Config struct {
	Suite *spec.Suite
	Seed  int64
	// Shell holds the user's environment, and Secrets the values of the suite's.
	Shell, Secrets map[string]string
	Redactor       *record.Redactor
	Reveal         *strings.Replacer // undoes redaction in the answers that are given again
	Cassettes      Cassettes
	// Answers, if set, holds what the models have told other trials.
	Answers *cassette.Answers
	// Recorded, if set, answers for the real tools.
	Recorded    *record.Trial
	BuildErrors map[*spec.Agent]error
	Programs    *process.Programs
	// Traced gives agents a TRACEPARENT.
	Traced bool
	// Observer, if set, takes the requests and commands that no tool declares.
	Observer Observer
	Debugger *Debugger // usually nil
}

// Replaying reports whether real tools answer from a recording, so that nothing real is touched.
func (c Config) Replaying() bool { return c.Cassettes.Replay || c.Recorded != nil }

// A Job is one trial to run.
type Job struct {
	Scenario   *spec.Scenario
	ScenarioID string // as it is recorded, with secrets redacted
	Index      int
	ID         string
	// Parked holds the earlier executions, which ended while a person was deciding.
	Parked []record.Trial
	Slot   *slot.Slot // held
}

// A Host is the process that an execution runs in: a runner, or a worker.
type Host struct {
	Shared *SharedResources
	Broker *approvals.Broker
	// Announce comes before each side effect, which an error prevents.
	Announce func(SideEffect) error
	Waiting  func(policy string)
	Note     func(text string)
	// Leaving, once closed, parks a trial that waits for a person, unless it has had a side effect.
	Leaving <-chan struct{}
}

// A Result is what one execution came to.
type Result struct {
	// Trial is fit to store. It is nil if the execution was cut short, and has no verdict if it is parked.
	Trial *record.Trial
	// Unheard are the tickets that it is parked on.
	Unheard []*approvals.Ticket
	// CutOff says that it was cut short after a live write, and so is an error and must not run again.
	CutOff bool
	// NoRoom is set if a trial that did not pass may owe that to a full disk.
	NoRoom error
}

// maxParked stops an agent that leaves at every new question from being run for ever.
const maxParked = 20

// Execute runs a job once, and judges it unless it is to be parked.
func (c Config) Execute(ctx context.Context, job Job, host Host) Result {
	release, err := host.Shared.lockAddresses(ctx, c.Suite.Reachable(job.Scenario.Agent))
	defer release()
	if err != nil {
		return Result{}
	}
	e := &execution{config: c, job: job, host: host}
	failure := e.run(ctx)
	release()
	cutOff := ctx.Err() != nil
	if cutOff && len(e.liveTools) == 0 {
		return Result{}
	} else if cutOff {
		failure = CutOffError(e.liveTools)
	}
	if failure != nil {
		e.problem(failure, job.Scenario.Source)
	}

	// A sensitive variable is kept out of the record, but is no secret of the agent's to leak.
	e.record.Leaks = slices.DeleteFunc(e.record.Leaks, func(l record.Leak) bool { return strings.HasPrefix(l.Secret, "var.") })
	e.record.Parked = job.Parked
	if unheard := e.gateway.Unheard(); len(unheard) > 0 && canRunAgain(e.record) {
		e.record.Parked = nil
		if !e.awaitJudge(ctx, func() { e.record.Findings = judge.Parked(c.Suite, job.Scenario, e.record, c.Redactor) }) {
			return Result{}
		}
		return Result{Trial: c.Storable(e.record), Unheard: unheard}
	}
	result := Result{CutOff: cutOff}
	if !e.awaitJudge(ctx, func() { result.Trial = c.judged(job, e.record) }) {
		return Result{}
	}
	if e.record.Verdict != record.Passed && len(e.liveTools) == 0 {
		result.NoRoom = lackOfRoom(failure)
	}
	if failure == nil && result.NoRoom == nil {
		e.saveCassette()
	}
	return result
}

func canRunAgain(t *record.Trial) bool {
	return len(t.Problems) == 0 && judge.NotRepeated(t) == nil && !judge.WroteForReal(t) && len(t.Parked) < maxParked
}

func lackOfRoom(failure error) error {
	if record.NoRoom(failure) {
		return failure
	}
	return process.CheckRoom()
}

// Lost judges an execution that left no record, for what the parked ones before it did.
func (c Config) Lost(job Job, started time.Time, problem error) Result {
	t := c.newRecord(job, started)
	t.Parked, t.Problems = job.Parked, []record.Problem{facts.Problem(problem, job.Scenario.Source)}
	return Result{Trial: c.judged(job, t)}
}

func (c Config) newRecord(job Job, started time.Time) *record.Trial {
	return &record.Trial{
		ID: job.ID, Scenario: job.ScenarioID, Index: job.Index, Seed: c.Seed, Started: started.UTC(), Input: job.Scenario.Input,
		Processes: []record.Process{}, Calls: []record.Call{},
	}
}

func (c Config) judged(job Job, t *record.Trial) *record.Trial {
	t.DropModelAnswers()
	broken := Safely(func() error {
		t.Result = judge.Trial(c.Suite, job.Scenario, t, c.Redactor)
		return nil
	})
	model.Discount(t)
	if broken != nil {
		return c.unjudged(job, t, broken)
	}
	return c.Storable(t)
}

// unjudged makes an error of a trial without asking the judge.
func (c Config) unjudged(job Job, t *record.Trial, why error) *record.Trial {
	t.Problems = append(t.Problems, facts.Problem(why, job.Scenario.Source))
	t.Result = record.Result{Verdict: record.Error}
	return c.Storable(t)
}

// Storable redacts and shortens a record, in place.
func (c Config) Storable(t *record.Trial) *record.Trial {
	c.Redactor.Struct(t)
	t.Trim()
	return t
}
