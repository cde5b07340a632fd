// Package events carries what simulations emit to the agent. Faults decide when,
// and how often, an event joins the trial's feed; webhooks and polls both read that feed.
package events

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// Config is what a feed needs from its trial.
type Config struct {
	Suite    *spec.Suite
	Scenario *spec.Scenario
	Started  time.Time
	// Salt makes the events' ids differ between trials, and repeat in a rerun.
	Salt string
	// Webhook returns the running agent's URL, or "". It is nil if no agent has one.
	Webhook func() string
	// Broke ends the trial as an error. A deferred function calls it with the panic that it recovered.
	Broke func(cause any)
}

// A Feed holds one trial's events.
type Feed struct {
	Config
	ctx     context.Context // ends when the feed closes
	cancel  context.CancelFunc
	abort   context.CancelFunc // cuts a webhook short
	pushing sync.WaitGroup
	wake    chan struct{}

	mu         sync.Mutex
	events     []*event
	faults     *fault.Trigger
	held       []*event    // waiting to be overtaken
	released   []*delivery // in the order that the agent is to see
	unsent     []*delivery // those that are owed to a webhook
	polled     int         // how many of released a poll has taken
	deliveries int
	timers     []*time.Timer
}

type event struct {
	record.Event
	data json.RawMessage
}

// A delivery is one copy of an event on its way.
type delivery struct {
	*event
	duplicate bool
	attempts  int
}

// An envelope is an event as the agent gets it.
type envelope struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Sequence int             `json:"sequence"`
	Data     json.RawMessage `json:"data"`
}

func (e *event) envelope() envelope { return envelope{e.ID, e.Type, e.Number, e.data} }

// Open starts a feed, which must be closed.
func Open(config Config) *Feed {
	f := &Feed{Config: config, faults: fault.NewTrigger(config.Scenario.EventFaults), wake: make(chan struct{}, 1)}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	requests, abort := context.WithCancel(context.Background())
	f.abort = abort
	if f.Webhook != nil {
		f.pushing.Go(func() {
			defer f.reportPanic()
			f.push(requests)
		})
	}
	return f
}

// reportPanic is deferred by the feed's own goroutines, where a panic would end the whole run.
func (f *Feed) reportPanic() {
	if cause := recover(); cause != nil {
		f.Broke(cause)
	}
}

// Close ends all delivery, and returns the events.
func (f *Feed) Close() []record.Event {
	f.cancel()
	// The agent may have answered a webhook just before it went.
	grace := time.AfterFunc(time.Second, f.abort)
	f.pushing.Wait()
	grace.Stop()
	f.abort()

	f.mu.Lock()
	defer f.mu.Unlock()
	for _, timer := range f.timers {
		timer.Stop()
	}
	var events []record.Event
	for _, e := range f.events {
		events = append(events, e.Event)
	}
	return events
}

// wholeState reads the tables as the emitting call leaves them.
var wholeState = func() *spec.Expr {
	program, _ := condition.Compile("state")
	return &spec.Expr{Program: program}
}()

// Emit evaluates all that can fail, so that a call commits with all of its events or not at all. Send then sends them.
func (f *Feed) Emit(call *record.Call, emits []spec.Emit, value func(*spec.Expr) (any, error)) (send func(), err error) {
	var sends []func()
	for _, emit := range emits {
		if emit.When != nil {
			if holds, err := value(emit.When); err != nil {
				return nil, err
			} else if holds == false {
				continue
			} else if holds != true {
				return nil, &facts.ExprError{Expr: emit.When, Err: errors.New("it is neither true nor false")}
			}
		}
		e := &event{Event: record.Event{Type: emit.Type, Data: map[string]any{}, Call: call.Number, Tool: call.Tool}}
		if emit.Data != nil {
			if e.Data, err = value(emit.Data); err != nil {
				return nil, err
			}
		}
		if e.data, err = json.Marshal(e.Data); err != nil {
			return nil, &facts.ExprError{Expr: emit.Data, Err: err}
		}
		aimed, err := f.aimedAt(e, call, value)
		if err != nil {
			return nil, err
		}
		sends = append(sends, func() { f.send(e, emit.Delay, aimed) })
	}
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, send := range sends {
			send()
		}
	}, nil
}

// aimedAt returns the indexes of the faults that count the event.
func (f *Feed) aimedAt(e *event, call *record.Call, value func(*spec.Expr) (any, error)) (aimed []int, err error) {
	env := condition.Env{
		"event": map[string]any{"type": e.Type, "data": e.Data}, "tool": call.Tool, "agent": call.Agent, "args": call.Args,
		"var": f.Suite.Vars, "matrix": f.Scenario.Matrix,
	}
	for i, fault := range f.Scenario.EventFaults {
		if !slices.Contains(fault.Events, e.Type) {
			continue
		}
		if fault.When != nil && env["state"] == nil {
			if env["state"], err = value(wholeState); err != nil {
				return nil, err
			}
		}
		if holds, err := facts.Holds(fault.When, env); err != nil {
			return nil, err
		} else if holds {
			aimed = append(aimed, i)
		}
	}
	return aimed, nil
}

// send lets the first fault that is due hit the event. As with calls, every fault counts it.
func (f *Feed) send(e *event, delay time.Duration, aimed []int) {
	f.events = append(f.events, e)
	e.Number, e.EmittedMS = len(f.events), f.now()
	id := sha256.Sum256(fmt.Appendf(nil, "%q %d", f.Salt, e.Number))
	e.ID = fmt.Sprintf("evt_%x", id[:12])

	hit := f.faults.Pick(func(i int) bool { return slices.Contains(aimed, i) }, nil)
	if hit.Fault == nil {
		f.after(delay, func() { f.release(e) })
		return
	}
	e.Fault, e.FaultNumber = string(hit.Fault.Kind), hit.Number
	fault.Of(hit.Fault).Event.Deliver(hit.Fault, faulted{f, e}, delay)
}

// faulted implements [fault.Event].
type faulted struct {
	feed  *Feed
	event *event
}

func (e faulted) After(delay time.Duration, do func()) { e.feed.after(delay, do) }
func (e faulted) Release()                             { e.feed.release(e.event) }
func (e faulted) ReleaseCopy()                         { e.feed.offer(&delivery{event: e.event, duplicate: true}) }
func (e faulted) Hold(longest time.Duration)           { e.feed.hold(e.event, longest) }

// after runs do under the lock once the delay is over. Its caller holds the lock.
func (f *Feed) after(delay time.Duration, do func()) {
	if delay == 0 {
		do()
		return
	}
	f.timers = append(f.timers, time.AfterFunc(delay, func() {
		defer f.reportPanic()
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.ctx.Err() == nil {
			do()
		}
	}))
}

// hold keeps an event back until a later one has passed, but not for ever: the agent may need it to cause that one.
func (f *Feed) hold(e *event, longest time.Duration) {
	f.held = append(f.held, e)
	if slices.ContainsFunc(f.released, func(p *delivery) bool { return p.Number > e.Number }) {
		f.releaseHeld(e.Number)
		return
	}
	f.after(longest, func() {
		if slices.Contains(f.held, e) {
			f.releaseHeld(len(f.events))
		}
	})
}

func (f *Feed) release(e *event) {
	f.offer(&delivery{event: e})
	f.releaseHeld(e.Number)
}

// releaseHeld offers the held events up to a number, newest first.
func (f *Feed) releaseHeld(upTo int) {
	slices.SortFunc(f.held, func(a, b *event) int { return a.Number - b.Number })
	for i, e := range slices.Backward(f.held) {
		if e.Number <= upTo {
			f.offer(&delivery{event: e})
			f.held = slices.Delete(f.held, i, i+1)
		}
	}
}

func (f *Feed) offer(p *delivery) {
	f.released = append(f.released, p)
	f.enqueue(p)
}

func (f *Feed) delivered(p *delivery, via string, atMS float64, status int) {
	f.deliveries++
	p.Deliveries = append(p.Deliveries, record.Delivery{Order: f.deliveries, Via: via, AtMS: atMS, Status: status, Duplicate: p.duplicate})
}

func (f *Feed) now() float64 { return record.Milliseconds(time.Since(f.Started)) }
