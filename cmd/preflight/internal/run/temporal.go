package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/fleet"
	"github.com/preflight/preflight/engine/temporal"
)

// minWorkerTimeout keeps a worker that is only busy from counting as lost.
const minWorkerTimeout = 5 * time.Second

// Temporal places a run's trials on workers, if its server has an address.
type Temporal struct {
	Server        temporal.Server
	Silence, Wait time.Duration // as in temporal.FleetConfig
}

// connectFleet has the options place trials on workers, if --temporal was given.
func (r *Run) connectFleet(ctx context.Context, plan *engine.Plan, options *engine.Options) (disconnect func(), err error) {
	t := r.Temporal
	if t.Server.Address == "" {
		// An unset variable in a script must not run a fleet's trials on this machine.
		for _, name := range []string{"temporal", "temporal-namespace", "temporal-queue", "worker-timeout", "worker-wait"} {
			if r.Given[name] {
				return nil, fmt.Errorf("--%s needs a server; give --temporal HOST:PORT", name)
			}
		}
		return func() {}, nil
	}
	switch {
	case r.Record != "" || r.Replay != "":
		return nil, errors.New("cassettes are files of this machine, so --record and --replay cannot go with --temporal; use --shard")
	case t.Silence < minWorkerTimeout:
		return nil, fmt.Errorf("--worker-timeout cannot be %s; use %s or more", t.Silence, minWorkerTimeout)
	case t.Wait < 0:
		return nil, fmt.Errorf("--worker-wait cannot be %s; use 0s or more", t.Wait)
	}
	transport, err := temporal.Connect(ctx, temporal.FleetConfig{
		Server: t.Server, Silence: t.Silence, Wait: t.Wait, Note: func(text string) { options.Progress.Note(plan.Redact(text)) },
	})
	if err != nil {
		return nil, errors.New(plan.Redact(err.Error()))
	}
	options.Fleet = fleet.Coordinator{Transport: transport}
	return transport.Close, nil
}
