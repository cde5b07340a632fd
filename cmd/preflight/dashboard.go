package main

import (
	"github.com/spf13/cobra"

	"github.com/preflight/preflight/reports/dashboard"
)

func dashboardCommand() *cobra.Command { return &cobra.Command{Use: "dashboard"} }

// dashboardFlags are those of every command that serves the dashboard.
type dashboardFlags struct{}

func (f *dashboardFlags) register(*cobra.Command) {}

// start serves the history of the runs in dir, and prints its address. Schedules may be nil.
func (f *dashboardFlags) start(cmd *cobra.Command, dir string, schedules func() []dashboard.Schedule) (stop func(), err error) {
	return func() {}, nil
}
