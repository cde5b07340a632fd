package main

import (
	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine/record"
)

type notifyFlags struct {
	when    string // always, on_change, or empty for never
	channel string // in place of the slack block's
}

// notStarted tells Slack that a run could not start, unless nobody asked to be told. The cause must hold no secret.
func (f *notifyFlags) notStarted(cmd *cobra.Command, suite string, schedule *record.Schedule, cause error) error {
	return nil
}
