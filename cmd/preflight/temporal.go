package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/fleet"
	"github.com/preflight/preflight/engine/temporal"
)

// leastSilence keeps a worker that is only busy from counting as lost.
const leastSilence = 5 * time.Second

type temporalFlags struct {
	address, namespace, queue string
	silence, wait             time.Duration
}

func (f *temporalFlags) register(cmd *cobra.Command) {
	f.registerServer(cmd, "run the trials on the workers of the Temporal server at `ADDRESS`, as host:port")
	cmd.Flags().DurationVar(&f.silence, "worker-timeout", 30*time.Second, "with --temporal, a worker that is silent for this `DURATION` is lost")
	cmd.Flags().DurationVar(&f.wait, "worker-wait", 5*time.Minute, "with --temporal, give up after this `DURATION` with no worker")
}

func (f *temporalFlags) registerServer(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVar(&f.address, "temporal", "", usage)
	cmd.Flags().StringVar(&f.namespace, "temporal-namespace", "", "Temporal's `NAMESPACE` (default $TEMPORAL_NAMESPACE, or default)")
	cmd.Flags().StringVar(&f.queue, "temporal-queue", temporal.DefaultQueue, "the task `QUEUE` of this suite's workers")
}

func (f *temporalFlags) server() temporal.Server {
	return temporal.Server{Address: f.address, Namespace: f.namespace, Queue: f.queue}
}

// connect has the options place trials on workers, if --temporal was given.
func (f *temporalFlags) connect(cmd *cobra.Command, run *runFlags, plan *engine.Plan, options *engine.Options) (disconnect func(), err error) {
	if f.address == "" {
		// An unset variable in a script must not run a fleet's trials on this machine.
		for _, name := range []string{"temporal", "temporal-namespace", "temporal-queue", "worker-timeout", "worker-wait"} {
			if cmd.Flags().Changed(name) {
				return nil, fmt.Errorf("--%s needs a server; give --temporal HOST:PORT", name)
			}
		}
		return func() {}, nil
	}
	switch {
	case run.record != "" || run.replay != "":
		return nil, errors.New("cassettes are files of this machine, so --record and --replay cannot go with --temporal; use --shard")
	case f.silence < leastSilence:
		return nil, fmt.Errorf("--worker-timeout cannot be %s; use %s or more", f.silence, leastSilence)
	case f.wait < 0:
		return nil, fmt.Errorf("--worker-wait cannot be %s; use 0s or more", f.wait)
	}
	transport, err := temporal.Connect(cmd.Context(), temporal.FleetConfig{
		Server: f.server(), Silence: f.silence, Wait: f.wait, Note: func(text string) { options.Progress.Note(plan.Redact(text)) },
	})
	if err != nil {
		return nil, errors.New(plan.Redact(err.Error()))
	}
	options.Fleet = fleet.Coordinator{Transport: transport}
	return transport.Close, nil
}
