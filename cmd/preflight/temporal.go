package main

import (
	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/spec"
)

type temporalFlags struct{}

func (f *temporalFlags) register(*cobra.Command) {}

// connect has the options place trials on workers, if --temporal was given.
func (f *temporalFlags) connect(*cobra.Command, *runFlags, *spec.Suite, *engine.Plan, *engine.Options) (disconnect func(), err error) {
	return func() {}, nil
}
