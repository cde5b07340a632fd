package temporal

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/preflight/preflight/engine/fleet"
)

// WorkerConfig says where a worker takes its orders from.
type WorkerConfig struct {
	Server
	Parallel int // at least 1
	Log      func(text string)
}

type trialActivity struct {
	*connection
	worker *fleet.Worker
	slots  *slots
}

// Work gives the worker orders until ctx ends, and then waits for those that it has.
func Work(ctx context.Context, config WorkerConfig, w *fleet.Worker) error {
	c, err := dial(ctx, config.Server)
	if err != nil {
		return err
	}
	if err := c.start(); err != nil {
		return err
	}
	defer c.close() // last, because a trial that is finishing still calls its coordinator

	trials := &trialActivity{connection: c, worker: w, slots: newSlots(config.Parallel)}
	tuner, err := trials.slots.tuner()
	if err != nil {
		return err
	}
	fatal := make(chan error, 2)
	poller := worker.New(c.client, c.Queue, worker.Options{
		Tuner: tuner, MaxHeartbeatThrottleInterval: heartbeatInterval, WorkerStopTimeout: longestCall, DeadlockDetectionTimeout: time.Minute,
		OnFatalError: func(err error) { fatal <- err },
	})
	poller.RegisterWorkflowWithOptions(func(workflow.Context) error { return nil }, workflow.RegisterOptions{Name: pingName})
	poller.RegisterActivityWithOptions(trials.trial, activity.RegisterOptions{Name: trialName})
	if err := poller.Start(); err != nil {
		return fmt.Errorf("cannot poll Temporal at %s: %w", c.Address, err)
	}
	defer poller.Stop()
	config.Log(fmt.Sprintf("taking trials from the queue %q in the namespace %q of Temporal at %s, %d at once", c.Queue, c.Namespace, c.Address, config.Parallel))
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go func() { _ = c.watch(watching, math.MaxInt64, config.Log) }()
	select {
	case err := <-fatal:
		return fmt.Errorf("cannot go on polling Temporal at %s: %w", c.Address, err)
	case <-ctx.Done():
		config.Log("stopping once the trials under way have finished")
		return nil
	}
}

func (p *trialActivity) trial(ctx context.Context, t task) (reply payload, err error) {
	defer heartbeat(ctx)()
	releaseEarly, finish := p.slots.lease()
	defer finish()
	back := callback{p.connection, ctx, t, activity.GetInfo(ctx).HeartbeatTimeout}
	data, err := unpack(back, t.Order)
	if err == nil {
		data, err = p.worker.Do(ctx, data, back.line, releaseEarly)
	}
	if err == nil {
		reply, err = pack(back, data)
	}
	return reply, nonRetryable(err)
}

// A callback is a worker's client for the coordinator of one task.
type callback struct {
	*connection
	ctx     context.Context
	task    task
	silence time.Duration
}

func (c callback) send(n workerMessage) (r messageReply, err error) {
	n.ID = c.task.ID
	err = c.do(c.ctx, call{Activity: messageName, Queue: c.task.Queue, Attempts: 5, Pickup: max(c.silence, requestTimeout), Silence: c.silence, Input: n}, &r)
	if errors.Is(err, errNotBegun) {
		err = errors.New("it has stopped")
	}
	return r, err
}

func (c callback) put(p chunk) error {
	_, err := c.send(workerMessage{Put: &p})
	return err
}

func (c callback) get(p chunk) ([]byte, error) {
	r, err := c.send(workerMessage{Get: &p})
	return r.Data, err
}

func (c callback) line(ctx context.Context, message []byte) ([]byte, error) {
	c.ctx = ctx
	sent, err := pack(c, message)
	if err != nil {
		return nil, err
	}
	r, err := c.send(workerMessage{Message: &sent})
	if err != nil {
		return nil, err
	}
	return unpack(c, r.Answer)
}
