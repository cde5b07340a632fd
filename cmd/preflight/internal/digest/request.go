package digest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/preflight/preflight/approvals/slack"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A Request says whether Slack is to be told about a run, and where.
type Request struct {
	When    string // always, on_change, or empty for never
	Channel string // in place of the slack block's
}

// Sender returns nil if nobody asked to be told. Usual is the suite's own channel.
func (r Request) Sender(ctx context.Context, usual string) (*Sender, error) {
	switch choices := []string{"always", "on_change"}; {
	case r.When == "":
		return nil, nil
	case !slices.Contains(choices, r.When):
		return nil, fmt.Errorf("--notify cannot be %q. %s", r.When, spec.Suggest(r.When, choices))
	case r.Channel == "" && usual == "":
		return nil, errors.New(`the digest has no channel; add slack { channel = "C0123456789" } to the suite, or give --notify-channel`)
	}
	notifier, err := slack.NewNotifier(ctx, os.Getenv)
	if err != nil {
		return nil, fmt.Errorf("the digest cannot be sent: %w", err)
	}
	return &Sender{Notifier: notifier, Channel: cmp.Or(r.Channel, usual), OnChange: r.When == "on_change"}, nil
}

// NotStarted tells Slack that a run could not start, unless nobody asked to be told. The cause must hold no secret.
func (r Request) NotStarted(ctx context.Context, suite string, schedule *record.Schedule, cause error) error {
	sender, err := r.Sender(ctx, "")
	if sender == nil {
		return err
	}
	defer sender.Close()
	return sender.NotStarted(ctx, suite, schedule, cause)
}
