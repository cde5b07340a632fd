package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/approvals/slack"
	"github.com/preflight/preflight/cmd/preflight/internal/digest"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

type notifyFlags struct {
	when    string // always, on_change, or empty for never
	channel string // in place of the slack block's
}

func (f *notifyFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.when, "notify", "", "send a digest to Slack; with --notify=on_change, only `WHEN` there is news")
	cmd.Flags().Lookup("notify").NoOptDefVal = "always"
	cmd.Flags().StringVar(&f.channel, "notify-channel", "", "the digest's `CHANNEL` (default: the slack block's)")
}

// sender returns nil if nobody asked to be told. Usual is the suite's own channel.
func (f *notifyFlags) sender(cmd *cobra.Command, usual string) (*digest.Sender, error) {
	switch choices := []string{"always", "on_change"}; {
	case f.when == "":
		return nil, nil
	case !slices.Contains(choices, f.when):
		return nil, fmt.Errorf("--notify cannot be %q. %s", f.when, spec.Suggest(f.when, choices))
	case f.channel == "" && usual == "":
		return nil, errors.New(`the digest has no channel; add slack { channel = "C0123456789" } to the suite, or give --notify-channel`)
	}
	notifier, err := slack.NewNotifier(cmd.Context(), os.Getenv)
	if err != nil {
		return nil, fmt.Errorf("the digest cannot be sent: %w", err)
	}
	return &digest.Sender{Notifier: notifier, Channel: cmp.Or(f.channel, usual), OnChange: f.when == "on_change"}, nil
}

// notStarted tells Slack that a run could not start, unless nobody asked to be told. The cause must hold no secret.
func (f *notifyFlags) notStarted(cmd *cobra.Command, suite string, schedule *record.Schedule, cause error) error {
	sender, err := f.sender(cmd, "")
	if sender == nil {
		return err
	}
	defer sender.Close()
	return sender.NotStarted(cmd.Context(), suite, schedule, cause)
}

// orTell passes on a command's error, and first tells Slack of one that kept its run from starting.
func (f notifyFlags) orTell(cmd *cobra.Command, err error, schedule *record.Schedule, identify func() (suite, channel string)) error {
	if _, began := errors.AsType[*exit](err); err == nil || began || f.when == "" || cmd.Context().Err() != nil {
		return err
	}
	suite, channel := identify()
	f.channel = cmp.Or(f.channel, channel)
	if unsent := f.notStarted(cmd, suite, schedule, err); unsent != nil && unsent.Error() != err.Error() {
		warnUnsent(cmd, unsent)
	}
	return err
}

// warnUnsent leaves the exit code to the gate.
func warnUnsent(cmd *cobra.Command, err error) {
	if err != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning: Slack was not told:", terminal.Clean(err.Error()))
	}
}
