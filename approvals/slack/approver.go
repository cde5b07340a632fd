// Package slack puts approval requests before people in a Slack channel. Start with [Connect].
package slack

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/spec"
)

const (
	connectTimeout = 15 * time.Second
	// grace is how long a message may take to show its ending once the run is over.
	grace = 15 * time.Second
)

// Config is what [Connect] needs.
type Config struct {
	Suite         *spec.Suite
	RunID, RunDir string
	// Getenv supplies SLACK_BOT_TOKEN and SLACK_API_URL.
	Getenv func(string) string
	// Warn is told, once each, of problems that do not stop the run.
	Warn func(string)
}

// An Approver asks in Slack. It implements [approvals.Approver].
type Approver struct {
	config    Config
	api       *api
	people    *people
	transport transport

	warned     sync.Map
	channelIDs sync.Map // by the name in the suite, as posts reveal them
}

// A transport is a way to hear votes.
type transport interface {
	// instructions tells people how to vote, in mrkdwn.
	instructions() string
	// listen counts the votes on a posted request until ctx ends, or it cannot go on.
	listen(ctx context.Context, p *posting) error
}

// Connect checks the suite's slack block and the token. If Slack cannot be
// reached it only warns: each request tries again, and fails by itself.
func Connect(ctx context.Context, config Config) (*Approver, error) {
	if err := checkBlock(config.Suite.Slack); err != nil {
		return nil, err
	}
	api, err := newAPI(config.Getenv)
	if err != nil {
		return nil, err
	}
	a := &Approver{config: config, api: api, transport: reactions{}}
	a.people = &people{api: api, warn: a.warn}

	limited, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	_, err = a.people.self(limited)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case refused(err):
		return nil, err
	case err != nil:
		a.warn(fmt.Sprintf("%v; until Slack answers, trials that need a person are blocked", err))
	}
	return a, nil
}

func checkBlock(block *spec.Slack) error {
	if block == nil {
		return errors.New(`the suite does not say where to ask in Slack; add slack { channel = "C0123456789" }, or use --approvals scripted`)
	}
	place := fmt.Sprintf("%s:%d", block.Source.File, block.Source.Line)
	switch {
	case block.Channel == "":
		return fmt.Errorf(`%s: the slack block has no channel; set channel to the id of one that the app is in, such as "C0123456789"`, place)
	case block.Mode != "" && block.Mode != "reactions":
		return fmt.Errorf(`%s: Slack mode %q is not supported; set mode = "reactions"`, place, block.Mode)
	}
	return nil
}

// Name returns "slack".
func (a *Approver) Name() string { return "slack" }

// Ask posts the request, counts its votes, and leaves the message showing how it ended.
func (a *Approver) Ask(ctx context.Context, ticket *approvals.Ticket) error {
	open, stopOpen := context.WithCancel(ctx)
	defer stopOpen()
	go func() {
		select {
		case <-ticket.Done():
			stopOpen()
		case <-open.Done():
		}
	}()
	lasting, stopLasting := outlast(ctx, grace)
	defer stopLasting()

	ticket.SetTrouble(errors.New("the request was still on its way to Slack"))
	p := newPosting(a, ticket)
	err := p.post(open, lasting)
	if err == nil {
		err = a.transport.listen(open, p)
	}
	if open.Err() != nil {
		err = nil // it was decided or withdrawn, which cut the last call short
	}
	if p.ts != "" {
		p.show(lasting, endingOf(ticket.Decision(), err))
	}
	return err
}

// Close releases the connections. Close the desk first, so that open requests are withdrawn.
func (a *Approver) Close() error {
	a.api.connections.CloseIdleConnections()
	return nil
}

func (a *Approver) warn(message string) {
	if _, before := a.warned.LoadOrStore(message, true); !before && a.config.Warn != nil {
		a.config.Warn(message)
	}
}

// outlast returns a context that ends some time after its parent does.
func outlast(parent context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(by, cancel) })
	return ctx, func() { stop(); cancel() }
}
