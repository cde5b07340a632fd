package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// maxLost stops a trial that brings down its workers from bringing down them all.
const maxLost = 3

func (r *runner) newBrief() *brief {
	m := &r.folder.Manifest
	b := &brief{
		Session: rand.Text(), Selection: r.selection, Shard: r.shard, Values: map[string]any{}, Traced: r.traces != nil,
		Manifest: record.Manifest{
			RunID: m.RunID, Seed: r.seed, SuiteDigest: m.SuiteDigest, VariablesDigest: m.VariablesDigest,
			Provenance: record.Provenance{Version: Version(), Agents: m.Provenance.Agents},
		},
	}
	r.redactor.Struct(&b.Selection)
	for name, value := range r.suite.Vars {
		if !slices.Contains(r.suite.Sensitive, name) && len(r.redactor.Leaks(value)) == 0 {
			b.Values[name] = value
		}
	}
	return b
}

// dispatch is play, on a worker. A go that is lost is had again, unless it may have touched a real system.
func (r *runner) dispatch(ctx context.Context, j job) (ending, error) {
	for lost := 1; ; lost++ {
		started := time.Now()
		a := &away{runner: r, job: j, clock: newClock(r, j.slot, math.MaxInt64)}
		e, err := a.send(ctx)
		touched := a.close()
		switch {
		case err == nil:
			return e, nil
		case ctx.Err() != nil && (touched == "" || stopped(ctx)):
			return ending{}, nil
		case touched != "":
			// Even if the run is ending for it: with no record, --resume would repeat the trial unasked.
			if !errors.Is(err, ErrWorkerLost) {
				err = fmt.Errorf("%w (%w)", ErrWorkerLost, cmp.Or(context.Cause(ctx), err))
			}
			err = fmt.Errorf("%w after the trial had begun to %s. It may have touched a real system, so it was not run again; check that system by hand", err, touched)
		case !errors.Is(err, ErrWorkerLost):
			return ending{}, &fleetError{err}
		case lost == maxLost:
			err = fmt.Errorf("%w, for the last of %d times, so the trial was given up; see whether it runs workers out of memory", err, maxLost)
		default:
			r.Progress.Note(r.Redact(fmt.Sprintf("%s #%d runs again: %v", j.scenarioID, j.index, err)))
			if !j.slot.take(ctx) {
				return ending{}, nil
			}
			r.Progress.Started(j.scenarioID, j.index)
			continue
		}
		return r.lost(j, started, err), nil
	}
}

// A fleetError ends a run, though nobody asked for that.
type fleetError struct{ error }

// stopped reports whether the run is ending for a reason that would end a local one too.
func stopped(ctx context.Context) bool {
	_, byFleet := errors.AsType[*fleetError](context.Cause(ctx))
	return !byFleet
}

// An away is the coordinator's side of one go on a worker.
type away struct {
	*runner
	job
	clock *clock // only gives up the slot while people decide; the worker keeps the time

	fence   sync.Mutex
	closed  bool
	touched string
}

func (a *away) send(ctx context.Context) (ending, error) {
	sent, err := json.Marshal(order{
		Session: a.brief.Session, Scenario: slices.Index(a.scenarios, a.scenario), ScenarioID: a.scenarioID,
		Index: a.index, ID: a.id, Parked: a.parked, Terms: a.Desk.Terms(a.scenarioID),
	})
	if err != nil {
		return ending{}, err
	}
	data, err := a.Fleet.Send(ctx, sent, a.answer)
	if err != nil {
		return ending{}, err
	}
	var got reply
	switch err := jsonvalue.Unmarshal(data, &got); {
	case err != nil:
		return ending{}, fmt.Errorf("a worker's reply cannot be read: %w", err)
	case got.Refusal != "":
		return ending{}, errors.New(a.Redact(fmt.Sprintf("the worker %s refused the run: %s\nPut that right or stop that worker, then finish the run with --resume %s", got.Worker, got.Refusal, a.folder.Dir)))
	case got.Trial == nil || got.Trial.ID != a.id || (got.Trial.Verdict == "") != (len(got.Unheard) > 0):
		return ending{}, fmt.Errorf("the worker %s did not reply with the trial that it was sent", got.Worker)
	}
	e := ending{trial: a.storable(got.Trial)} // the coordinator has secrets that the worker lacks
	for _, q := range got.Unheard {
		ticket, err := a.ticketFor(q)
		if err != nil {
			return ending{}, err
		}
		e.unheard = append(e.unheard, ticket)
	}
	return e, nil
}

// close returns the first real thing that the go was allowed.
// It is allowed no other, so a worker that only seemed lost can do no harm.
func (a *away) close() (touched string) {
	a.fence.Lock()
	defer a.fence.Unlock()
	a.closed = true
	a.clock.release()
	return a.touched
}

// whileOpen does something for the go, unless it has been given up.
func (a *away) whileOpen(do func()) error {
	a.fence.Lock()
	defer a.fence.Unlock()
	if a.closed {
		return errors.New("the coordinator has given this trial up")
	}
	do()
	return nil
}

func (a *away) touch(what string) error {
	var unnoted error
	closed := a.whileOpen(func() {
		a.touched = cmp.Or(a.touched, what)
		if name, calls := strings.CutPrefix(what, calling); calls && a.suite.Tool(name) != nil && a.suite.Tool(name).Live() {
			unnoted = a.noteWrite(a.job, name)
		}
	})
	return cmp.Or(closed, unnoted)
}

func (a *away) answer(ctx context.Context, data []byte) ([]byte, error) {
	var m message
	var answer any
	err := jsonvalue.Unmarshal(data, &m)
	switch {
	case err != nil:
	case m.Brief:
		answer = a.brief
	case m.Touch != "":
		err = a.touch(m.Touch)
	case m.Decide != nil:
		answer, err = a.decide(ctx, m.Decide)
	case m.Spend != nil:
		err = a.spend(m.Spend)
	default:
		err = errors.New("the coordinator does not know this message; use one version of Preflight everywhere")
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(answer)
}

func (a *away) decide(ctx context.Context, q *question) (approvals.Decision, error) {
	ticket, err := a.ticketFor(q)
	if err != nil {
		return approvals.Decision{}, err
	}
	if ticket.Decision().Result == approvals.Pending {
		if err := a.whileOpen(func() { a.clock.pause() }); err != nil {
			return approvals.Decision{}, err
		}
		defer a.clock.resume()
		a.Progress.Waiting(a.scenarioID, a.index, q.PolicyName)
		if !awaitAll(ctx, []*approvals.Ticket{ticket}) {
			return approvals.Decision{}, ctx.Err()
		}
	}
	return ticket.Decision(), nil
}

func (a *away) spend(q *question) error {
	ticket, err := a.ticketFor(q)
	if err != nil {
		return err
	}
	if err := a.touch("use an approval under " + q.PolicyName); err != nil {
		return err
	}
	return ticket.Spend()
}
