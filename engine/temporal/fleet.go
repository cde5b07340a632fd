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

// FleetConfig says where a coordinator finds its workers, and how patient it is with them.
type FleetConfig struct {
	Server
	// Silence is how long a worker may go unheard before it counts as lost.
	Silence time.Duration
	// Wait is how long trials may wait with no worker on the queue, or no server, before the run gives up.
	Wait time.Duration
	// Note tells of such a wait.
	Note func(text string)
}

// A Fleet is the coordinator's end. It is a [fleet.Transport].
type Fleet struct {
	*connection
	config  FleetConfig
	alive   context.Context // ends when the server has gone for good
	end     context.CancelCauseFunc
	open    sync.Map // each *dispatched, by id
	looking chan struct{}
	seen    time.Time // when a worker last answered; guarded by looking
	gone    error     // why the fleet gave up; likewise
}

// A task is an order as a worker gets it.
type task struct {
	ID string `json:"id"`
	// Queue is the coordinator's own.
	Queue string  `json:"queue"`
	Order payload `json:"order"`
}

// A note is what a worker sends about a task. It has the id and one other field.
type note struct {
	ID      string   `json:"id"`
	Message *payload `json:"message,omitempty"`
	Put     *piece   `json:"put,omitempty"`
	Get     *piece   `json:"get,omitempty"`
}

// A receipt answers a note.
type receipt struct {
	Answer payload `json:"answer,omitzero"`
	Data   []byte  `json:"data,omitempty"`
}

// A dispatched order is one that has no reply yet.
type dispatched struct {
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
	f := &Fleet{connection: c, config: config, looking: make(chan struct{}, 1)}
	c.host.RegisterActivityWithOptions(f.receive, activity.RegisterOptions{Name: messageName})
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
	t, d := task{ID: rand.Text(), Queue: f.own}, &dispatched{ctx: ctx, answer: answer}
	f.open.Store(t.ID, d)
	defer f.open.Delete(t.ID)
	t.Order, _ = pack(&d.chunks, order) // a chunkStore never fails to put
	for {
		var reply payload
		// An order leaves the queue before long, so that workers do not find those of a coordinator that was killed.
		err := f.do(ctx, call{Activity: trialName, Queue: f.Queue, Attempts: 1, Pickup: f.config.Silence, Silence: f.config.Silence, Input: t}, &reply)
		if err == nil {
			return unpack(&d.chunks, reply)
		}
		if !errors.Is(err, errNotBegun) {
			// It may be the server that has gone, and that must not use up the trial's chances.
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

func (f *Fleet) receive(ctx context.Context, n note) (r receipt, err error) {
	found, ok := f.open.Load(n.ID)
	if !ok {
		return r, final(errors.New("it has given this trial up"))
	}
	d := found.(*dispatched)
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
	return r, final(err)
}

// awaitWorker returns once any worker answers, however busy. One caller looks on behalf of all.
func (f *Fleet) awaitWorker(ctx context.Context) error {
	asked := time.Now()
	select {
	case f.looking <- struct{}{}:
		defer func() { <-f.looking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	said := ""
	for began := time.Now(); f.gone == nil && f.seen.Before(asked); {
		if f.hello(ctx) == nil {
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
			f.gone = fmt.Errorf("%s, after %s; %s", trouble, f.config.Wait, fix)
		} else if trouble != said {
			said = trouble
			f.config.Note(fmt.Sprintf("%s; waiting for up to %s", trouble, f.config.Wait))
		}
	}
	return f.gone
}

// hello runs a workflow that workers host. The server's own list of pollers keeps the dead for minutes.
func (f *Fleet) hello(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, beat)
	defer cancel()
	run, err := f.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: helloName + "-" + rand.Text(), TaskQueue: f.Queue, WorkflowExecutionTimeout: 2 * beat,
	}, helloName)
	if err == nil {
		err = run.Get(ctx, nil)
	}
	if err != nil {
		<-ctx.Done() // so that a quick failure is not asked again at once
	}
	return err
}
