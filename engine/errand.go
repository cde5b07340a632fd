package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// An errand is the worker's side of one go: its line to the coordinator.
type errand struct {
	ctx     context.Context
	abandon context.CancelCauseFunc
	line    Line
	leaving <-chan struct{}
	touched atomic.Bool
}

// tell abandons the go if the coordinator cannot be reached: what the agent did next would be no fault of its own.
func (e *errand) tell(ctx context.Context, m message, answer any) error {
	data, err := json.Marshal(m)
	if err == nil {
		data, err = e.line(ctx, data)
	}
	if err == nil && answer != nil {
		err = jsonvalue.Unmarshal(data, answer)
	}
	if err != nil && ctx.Err() == nil {
		e.abandon(fmt.Errorf("the coordinator did not answer: %w", err))
	}
	return err
}

func (e *errand) Decide(ctx context.Context, request approvals.Request) (decision approvals.Decision, err error) {
	err = e.tell(ctx, message{Decide: questionOf(request)}, &decision)
	return decision, err
}

func (e *errand) Spend(request approvals.Request) error {
	return e.tell(e.ctx, message{Spend: questionOf(request)}, nil)
}

// touch must come before anything real. Once it returns, the coordinator will not have this go again.
func (e *errand) touch(what string) error {
	if e.touched.Load() {
		return nil
	}
	return e.insist(what)
}

// insist is touch, even if it is not the go's first.
func (e *errand) insist(what string) error {
	err := e.tell(e.ctx, message{Touch: what}, nil)
	if err == nil {
		e.touched.Store(true)
	}
	return err
}

// begin tells of what is real from a trial's first moment.
func (e *errand) begin(suite *spec.Suite, scenario *spec.Scenario) error {
	switch {
	case len(scenario.Setup)+len(scenario.Teardown) > 0:
		return e.touch("run a scenario with setup or teardown commands")
	case slices.ContainsFunc(suite.Reachable(scenario.Agent), (*spec.Agent).AlreadyRunning):
		return e.touch("call an agent that is already running")
	}
	return nil
}

// setAsideIfLeaving parks a trial that would keep a stopping worker waiting for a person, if it can run again elsewhere.
func (t *trial) setAsideIfLeaving(ctx context.Context, ticket *approvals.Ticket) {
	select {
	case <-ticket.Done():
	case <-ctx.Done():
	case <-t.errand.leaving:
		if !t.errand.touched.Load() && ticket.Decision().Result == approvals.Pending {
			t.end(record.SetAside)
		}
	}
}
