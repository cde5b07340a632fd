// Package temporal implements [fleet.Transport] on a Temporal server.
//
// Each call is a workflow of its own, with one activity that another process
// runs. A coordinator calls the workers' queue once for each execution of a
// trial, and a worker calls back on a queue that only that coordinator polls.
// So no workflow history grows with the run. The caller hosts the workflow,
// so it sees the activity time out even if no other process is alive.
package temporal

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// DefaultQueue is the task queue on which workers and coordinators meet, unless they name another.
const DefaultQueue = "preflight"

const (
	// requestTimeout is how long a healthy server may take over a simple request.
	requestTimeout = 10 * time.Second
	// heartbeatInterval is the longest time between heartbeats, and so until a worker learns that its trial was cancelled.
	heartbeatInterval = 5 * time.Second
)

// A Server is a Temporal endpoint. Empty fields, TLS and keys come from Temporal's own variables and configuration file.
type Server struct {
	Address, Namespace, Queue string
}

// A connection is a client, and a queue that only this process polls.
type connection struct {
	Server
	client    client.Client
	ownQueue  string
	ownWorker worker.Worker // polls ownQueue
}

// dial connects. The caller registers its activities, and then calls start.
func dial(ctx context.Context, server Server) (*connection, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("cannot read Temporal's settings: %w; check the TEMPORAL_ variables", err)
	}
	server.Address = cmp.Or(server.Address, options.HostPort, client.DefaultHostPort)
	server.Namespace = cmp.Or(server.Namespace, options.Namespace, client.DefaultNamespace)
	server.Queue = cmp.Or(server.Queue, DefaultQueue)
	options.HostPort, options.Namespace = server.Address, server.Namespace
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	c := &connection{Server: server, ownQueue: server.Queue + "-" + rand.Text()}
	if c.client, err = client.DialContext(ctx, options); err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w; check the address, and TEMPORAL_TLS and TEMPORAL_API_KEY if it needs them", server.Address, err)
	}
	if err := c.reachable(ctx); err != nil {
		c.client.Close()
		return nil, fmt.Errorf("cannot use the namespace %q of Temporal at %s: %w; check --temporal-namespace", server.Namespace, server.Address, err)
	}
	c.ownWorker = worker.New(c.client, c.ownQueue, worker.Options{
		MaxHeartbeatThrottleInterval: heartbeatInterval, MaxConcurrentWorkflowTaskPollers: 4, MaxConcurrentActivityTaskPollers: 4,
		MaxConcurrentActivityExecutionSize: 1 << 20, // each trial that waits for a person holds one
		DeadlockDetectionTimeout:           time.Minute,
	})
	c.ownWorker.RegisterWorkflowWithOptions(callWorkflow, workflow.RegisterOptions{Name: callName})
	return c, nil
}

func (c *connection) reachable(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := c.client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: c.Namespace})
	return err
}

// watch reports when the server becomes unreachable and when it is back, since the SDK retries
// silently. It returns when ctx ends, or the server has been unreachable for the limit.
func (c *connection) watch(ctx context.Context, limit time.Duration, say func(string)) error {
	for seen, up := time.Now(), true; ; {
		select {
		case <-ctx.Done():
		case <-time.After(heartbeatInterval):
		}
		err := c.reachable(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil && !up:
			say("Temporal answers again")
		case err != nil && up:
			say(fmt.Sprintf("Temporal at %s does not answer; trying again: %v", c.Address, err))
		case err != nil && time.Since(seen) >= limit:
			return fmt.Errorf("cannot reach Temporal at %s, after %s of trying: %w", c.Address, limit, err)
		}
		up = err == nil
		if up {
			seen = time.Now()
		}
	}
}

func (c *connection) start() error {
	err := c.ownWorker.Start()
	if err != nil {
		c.client.Close()
		return fmt.Errorf("cannot poll Temporal at %s: %w", c.Address, err)
	}
	return nil
}

func (c *connection) close() {
	c.ownWorker.Stop()
	c.client.Close()
}
