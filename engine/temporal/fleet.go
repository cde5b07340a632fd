package temporal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"

	"github.com/preflight/preflight/engine/fleet"
)

// FleetConfig says where a coordinator finds its workers, and how long it waits for them.
type FleetConfig struct {
	Server
	// Silence is how long a worker may go unheard before it counts as lost.
	Silence time.Duration
	// Wait is how long trials may wait with no worker on the queue, or no server, before the run gives up.
	Wait time.Duration
	// Note reports such a wait to the user.
	Note func(text string)
}

// A Fleet is the coordinator's end. It is a [fleet.Transport].
type Fleet struct {
	*connection
	config   FleetConfig
	alive    context.Context // ends when the server has gone for good
	end      context.CancelCauseFunc
	open     sync.Map // each *pendingOrder, by task id
	pingLock chan struct{}
	seen     time.Time // when a worker last answered; guarded by pingLock
	gaveUp   error     // why the fleet gave up; likewise
}

// A task is an order as a worker gets it.
type task struct {
	ID string `json:"id"`
	// Queue is the coordinator's own.
	Queue string  `json:"queue"`
	Order payload `json:"order"`
}

// A workerMessage is what a worker sends about a task. It has the id and one other field.
type workerMessage struct {
	ID      string   `json:"id"`
	Message *payload `json:"message,omitempty"`
	Put     *chunk   `json:"put,omitempty"`
	Get     *chunk   `json:"get,omitempty"`
}

type messageReply struct {
	Answer payload `json:"answer,omitzero"`
	Data   []byte  `json:"data,omitempty"`
}

type pendingOrder struct {
	chunks chunkStore
	ctx    context.Context
	answer fleet.Line
}

// Connect returns a fleet once a worker has answered on its queue.
func Connect(ctx context.Context, config FleetConfig) (*Fleet, error) {
	c, err := dial(ctx, config.Server)
	if err != nil {
		return nil, err
	}
	f := &Fleet{connection: c, config: config, pingLock: make(chan struct{}, 1)}
	c.ownWorker.RegisterActivityWithOptions(f.receive, activity.RegisterOptions{Name: messageName})
	if err := c.start(); err != nil {
		return nil, err
	}
	f.alive, f.end = context.WithCancelCause(context.Background())
	go func() { f.end(c.watch(f.alive, max(config.Wait, config.Silence), config.Note)) }()
	if err := f.awaitWorker(ctx); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close comes after the last Send.
func (f *Fleet) Close() {
	f.end(nil)
	f.close()
}

// Send has one worker do the order. Temporal itself never repeats it.
func (f *Fleet) Send(ctx context.Context, order []byte, answer fleet.Line) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(f.alive, cancel)()
	reply, err := f.send(ctx, order, answer)
	if err != nil && f.alive.Err() != nil {
		err = context.Cause(f.alive)
	}
	return reply, err
}

func (f *Fleet) send(ctx context.Context, order []byte, answer fleet.Line) ([]byte, error) {
	t, d := task{ID: rand.Text(), Queue: f.ownQueue}, &pendingOrder{ctx: ctx, answer: answer}
	f.open.Store(t.ID, d)
	defer f.open.Delete(t.ID)
	t.Order, _ = pack(&d.chunks, order) // a chunkStore never fails to put
	for {
		var reply payload
		// The short Pickup keeps workers from running the orders of a coordinator that was killed.
		err := f.do(ctx, call{Activity: trialName, Queue: f.Queue, Attempts: 1, Pickup: f.config.Silence, Silence: f.config.Silence, Input: t}, &reply)
		if err == nil {
			return unpack(&d.chunks, reply)
		}
		if !errors.Is(err, errNotBegun) {
			// If the server is down, wait for it, so that an outage does not use up the trial's retries.
			if f.reachable(ctx) != nil {
				if err := f.awaitWorker(ctx); err != nil {
					return nil, err
				}
			}
			return nil, fmt.Errorf("%w (%w)", fleet.ErrWorkerLost, err)
		}
		if err := f.awaitWorker(ctx); err != nil {
			return nil, err
		}
	}
}

func (f *Fleet) receive(ctx context.Context, n workerMessage) (r messageReply, err error) {
	found, ok := f.open.Load(n.ID)
	if !ok {
		return r, nonRetryable(errors.New("it has given this trial up"))
	}
	d := found.(*pendingOrder)
	defer heartbeat(ctx)()
	switch {
	case n.Put != nil:
		err = d.chunks.put(*n.Put)
	case n.Get != nil:
		r.Data, err = d.chunks.get(*n.Get)
	case n.Message != nil:
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(d.ctx, cancel)()
		var data []byte
		if data, err = unpack(&d.chunks, *n.Message); err == nil {
			data, err = d.answer(ctx, data)
		}
		if err != nil && ctx.Err() != nil && d.ctx.Err() == nil {
			return r, err // only this attempt is over, as after a missed heartbeat
		} else if err == nil {
			r.Answer, err = pack(&d.chunks, data)
		}
	}
	return r, nonRetryable(err)
}

// awaitWorker returns once any worker answers, however busy. Concurrent callers share one ping.
func (f *Fleet) awaitWorker(ctx context.Context) error {
	asked := time.Now()
	select {
	case f.pingLock <- struct{}{}:
		defer func() { <-f.pingLock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	said := ""
	for began := time.Now(); f.gaveUp == nil && f.seen.Before(asked); {
		if err := f.ping(ctx); err == nil {
			f.seen = time.Now()
			break
		}
		trouble := fmt.Sprintf("no worker is on the queue %q in the namespace %q of Temporal at %s", f.Queue, f.Namespace, f.Address)
		fix := "start one with preflight worker, on the same queue"
		if err := f.reachable(ctx); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			trouble, fix = "cannot reach Temporal at "+f.Address, err.Error()
		}
		if time.Since(began) >= f.config.Wait {
			f.gaveUp = fmt.Errorf("%s, after %s; %s", trouble, f.config.Wait, fix)
		} else if trouble != said {
			said = trouble
			f.config.Note(fmt.Sprintf("%s; waiting for up to %s", trouble, f.config.Wait))
		}
	}
	return f.gaveUp
}

// ping runs an empty workflow on the workers' queue. The server's list of pollers would not do: it keeps dead ones for minutes.
func (f *Fleet) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeatInterval)
	defer cancel()
	run, err := f.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: pingName + "-" + rand.Text(), TaskQueue: f.Queue, WorkflowExecutionTimeout: 2 * heartbeatInterval,
	}, pingName)
	if err == nil {
		err = run.Get(ctx, nil)
	}
	if err != nil {
		<-ctx.Done() // so that a quick failure is not asked again at once
	}
	return err
}
