package trial

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/internal/cassette"
	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/internal/slot"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// An execution is one run of a job. A trial that is parked has several.
type execution struct {
	config Config
	job    Job
	host   Host

	record  *record.Trial
	clock   *clock
	waits   *slot.Waits
	gateway *gateway.Gateway
	endings chan record.Ending
	abandon context.CancelCauseFunc // ends the agent, and makes the cause the trial's error

	// The resources set these as they open.
	folder         *process.Folder
	door           *door.Server
	urls           door.URLs
	tape           *cassette.Tape    // nil without cassettes
	variables      map[string]string // that every program of the trial gets
	agentVariables map[string]string // that only agents get
	caBundle       string            // a PEM file with the run's CA and the system's roots
	sandbox        *process.Sandbox  // nil without isolation

	standIns        standIns
	debug           *process.Debug  // nil without a debugger
	mcpConfigCopies []mcpConfigCopy // isolation binds each copy over its original

	setting       process.Setting // of the latest process
	hadSideEffect atomic.Bool
	liveTools     []string // those called; the gateway sends one write at a time
}

// run fills in the record. Its error says why the execution could not be run to its end.
func (e *execution) run(ctx context.Context) error {
	ctx, e.abandon = context.WithCancelCause(ctx)
	defer e.abandon(nil)
	started, scenario := time.Now(), e.job.Scenario
	e.record, e.endings = e.config.newRecord(e.job, started), make(chan record.Ending, 1)
	e.clock, e.waits = newClock(e.timeout()), e.job.Slot.Waits()
	defer e.waits.Close()
	defer e.clock.stop()
	e.gateway = gateway.New(gateway.Config{
		Suite: e.config.Suite, Scenario: scenario, Seed: e.config.Seed, Redactor: e.config.Redactor, TrialID: e.job.ID, Started: started,
		Broker: e.host.Broker, End: e.end, Answered: e.showCall, StopClock: e.clock.Pause,
		Await: func(ticket *approvals.Ticket) { e.awaitPerson(ctx, ticket) },
		Broke: func(cause any) { e.abandon(newBug(cause)) },
	})
	err := Safely(func() error { return e.withResources(ctx, e.runAndGather) })
	return cmp.Or(context.Cause(ctx), err)
}

func (e *execution) runAndGather(ctx context.Context) error {
	e.clock.start() // only now, so that the agent is not charged for a slow setup
	e.runAgents(ctx)
	e.record.DurationMS = record.Milliseconds(e.clock.stop())
	e.door.Shut()
	e.removeStandIns()
	e.gateway.Record(e.record)
	e.checkMCPConfigWasUsed()
	return e.gatherEvidence(ctx)
}

// end asks for the running agent to be ended.
func (e *execution) end(why record.Ending) {
	select {
	case e.endings <- why:
	default:
	}
}

// awaitPerson stops the clock and frees the slot until the ticket is decided. It parks the trial if its agent cannot stay.
func (e *execution) awaitPerson(ctx context.Context, ticket *approvals.Ticket) {
	e.host.Waiting(ticket.Policy.Name)
	resume, room := e.clock.Pause(), e.waits.Begin()
	if !room {
		e.end(record.SetAside)
		return
	}
	go func() {
		defer e.waits.End()
		defer resume()
		for leaving := e.host.Leaving; ; leaving = nil {
			select {
			case <-ticket.Done():
				return
			case <-ctx.Done():
				return
			case <-leaving:
				if !e.hadSideEffect.Load() && ticket.Decision().Result == approvals.Pending {
					e.end(record.SetAside)
				}
			}
		}
	}()
}

func (e *execution) problem(err error, at spec.Source) {
	e.record.Problems = append(e.record.Problems, facts.Problem(err, at))
}

func (e *execution) now() float64 { return record.Milliseconds(time.Since(e.gateway.Started)) }
