package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"

	"github.com/preflight/preflight/engine/internal/trial"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// A coordinatorClient is the worker's side of one execution.
type coordinatorClient struct {
	ctx      context.Context
	abandon  context.CancelCauseFunc
	line     Line
	reported atomic.Bool
}

// tell abandons the execution if the coordinator cannot be reached: what the agent did next would be no fault of its own.
func (c *coordinatorClient) tell(ctx context.Context, m message, answer any) error {
	data, err := json.Marshal(m)
	if err == nil {
		data, err = c.line(ctx, data)
	}
	if err == nil && answer != nil {
		err = jsonvalue.Unmarshal(data, answer)
	}
	if err != nil && ctx.Err() == nil {
		c.abandon(fmt.Errorf("the coordinator did not answer: %w", err))
	}
	return err
}

func (c *coordinatorClient) Decide(ctx context.Context, request approvals.Request) (decision approvals.Decision, err error) {
	err = c.tell(ctx, message{Decide: questionOf(request)}, &decision)
	return decision, err
}

func (c *coordinatorClient) Spend(request approvals.Request) error {
	return c.tell(c.ctx, message{Spend: questionOf(request)}, nil)
}

// reportSideEffect returns once the coordinator will not run this trial again. After the first, only live writes are news to it.
func (c *coordinatorClient) reportSideEffect(effect trial.SideEffect) error {
	if c.reported.Load() && effect.LiveTool == "" {
		return nil
	}
	err := c.tell(c.ctx, message{SideEffect: &effect}, nil)
	if err == nil {
		c.reported.Store(true)
	}
	return err
}
