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

// send sends a message to the coordinator. If that fails it abandons the execution, so that the agent is not blamed.
func (c *coordinatorClient) send(ctx context.Context, m message, answer any) error {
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
	err = c.send(ctx, message{Decide: newApprovalRequest(request)}, &decision)
	return decision, err
}

func (c *coordinatorClient) Spend(request approvals.Request) error {
	return c.send(c.ctx, message{Spend: newApprovalRequest(request)}, nil)
}

// reportSideEffect returns once the coordinator knows not to retry this trial. After the first, only live writes are sent.
func (c *coordinatorClient) reportSideEffect(effect trial.SideEffect) error {
	if c.reported.Load() && effect.LiveTool == "" {
		return nil
	}
	err := c.send(c.ctx, message{SideEffect: &effect}, nil)
	if err == nil {
		c.reported.Store(true)
	}
	return err
}
