package temporal

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// The names of the workflows and activities.
const (
	callName    = "preflight.call"
	pingName    = "preflight.hello"
	trialName   = "preflight.trial"
	messageName = "preflight.message"
)

// longestCall is longer than any approval. It only expires the calls of a process that was killed.
const longestCall = 30 * 24 * time.Hour

// A call is one activity, on another process's queue.
type call struct {
	Activity string `json:"activity"`
	Queue    string `json:"queue"`
	// Attempts is 1 for what must never be repeated.
	Attempts int32 `json:"attempts"`
	// Pickup is how long it may wait in the queue, and Silence how long it may go without a heartbeat.
	Pickup  time.Duration `json:"pickup"`
	Silence time.Duration `json:"silence"`
	Input   any           `json:"input"`
}

func callWorkflow(ctx workflow.Context, data json.RawMessage) (result json.RawMessage, err error) {
	c := call{Input: new(json.RawMessage)} // passed on as it came
	if err := json.Unmarshal(data, &c); err != nil {
		return nil, err
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: c.Queue, ScheduleToStartTimeout: c.Pickup, HeartbeatTimeout: c.Silence, StartToCloseTimeout: longestCall,
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: c.Attempts},
	})
	err = workflow.ExecuteActivity(ctx, c.Activity, c.Input).Get(ctx, &result)
	return result, err
}

// errNotBegun says that the call timed out in the queue, so it never ran.
var errNotBegun = errors.New("nobody took it from the queue")

// do makes a call and waits for its result. If it gives up, so does the other side, at its next heartbeat.
func (c *connection) do(ctx context.Context, what call, result any) error {
	id := what.Activity + "-" + rand.Text()
	run, err := c.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: id, TaskQueue: c.ownQueue, WorkflowExecutionTimeout: longestCall, EnableEagerStart: true,
	}, callName, what)
	if err == nil {
		err = run.Get(ctx, result)
	}
	if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); err != nil && !ended {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), heartbeatInterval)
		defer cancel()
		_ = c.client.TerminateWorkflow(ctx, id, "", "its caller gave up") // else it is left to longestCall
	}
	if timeout, ok := errors.AsType[*temporal.TimeoutError](err); ok && timeout.TimeoutType() == enums.TIMEOUT_TYPE_SCHEDULE_TO_START {
		return errNotBegun
	} else if ok {
		return errors.New("nothing was heard from it for " + what.Silence.String())
	} else if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return errors.New(failure.Message())
	}
	return err
}

// heartbeat keeps an activity alive until stop is called. The SDK sends only as many as are needed.
func heartbeat(ctx context.Context) (stop func()) {
	done := make(chan struct{})
	go func() {
		ticker := time.NewTicker(min(activity.GetInfo(ctx).HeartbeatTimeout/4, time.Second))
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				activity.RecordHeartbeat(ctx)
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}

func nonRetryable(err error) error {
	if err == nil {
		return nil
	}
	return temporal.NewNonRetryableApplicationError(err.Error(), "", nil)
}
