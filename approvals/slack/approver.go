// Package slack puts approval requests before people in a Slack channel. Start with [Connect].
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/spec"
)

const (
	connectTimeout = 15 * time.Second
	// grace is how long messages may take to get their final update once the run is over.
	grace = 15 * time.Second
	// throttledGrace is how much longer it may take while Slack throttles updates.
	throttledGrace = time.Minute
)

// Config is what [Connect] needs.
type Config struct {
	Suite         *spec.Suite
	RunID, RunDir string
	// Report goes in the thread of a review. It is nil for the approvals of a run.
	Report *File
	// Getenv supplies SLACK_BOT_TOKEN, SLACK_APP_TOKEN, SLACK_SIGNING_SECRET and SLACK_API_URL.
	Getenv func(string) string
	// Warn is told, once each, of problems that do not stop the run.
	Warn func(string)
}

// An Approver asks in Slack. It implements [approvals.Approver].
type Approver struct {
	config    Config
	mode      string // socket, http or reactions
	reviews   bool   // runs are signed off with this app
	api       *api
	people    *people
	transport transport
	notices   *notices

	warned     sync.Map
	feeds      sync.Map // a *feed for each channel
	channelIDs sync.Map // by the name in the suite, as posts reveal them
}

// A transport receives votes, as clicks or as reactions.
type transport interface {
	// instructions tells people how to vote, in mrkdwn.
	instructions() string
	// listen counts the votes on a posted request until ctx ends, or it cannot go on.
	listen(ctx context.Context, p *posting) error
	// expect readies the transport for votes on a request, which may come before its post returns.
	expect(p *posting)
	close()
}

// Connect checks the set-up and starts to listen for votes. If Slack cannot be
// reached it only warns: each request tries again, and fails by itself.
func Connect(ctx context.Context, config Config) (*Approver, error) {
	if err := checkBlock(config.Suite.Slack); err != nil {
		return nil, err
	}
	api, err := newAPI(config.Getenv)
	if err != nil {
		return nil, err
	}
	a := &Approver{config: config, mode: modeOf(config.Suite.Slack, config.Getenv), reviews: config.Report != nil, api: api, transport: reactions{}}
	a.people = &people{api: api, warn: a.warn}

	limited, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	_, err = a.people.self(limited)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case refused(err):
		return nil, err
	case err != nil && a.reviews:
		a.warn(err.Error())
	case err != nil:
		a.warn(fmt.Sprintf("%v; until Slack answers, trials that need a person are blocked", err))
	default:
		if err := a.verify(ctx); err != nil {
			return nil, err
		}
	}
	a.notices = newNotices(api, a.warn)
	if a.mode != "reactions" {
		if a.transport, err = newButtons(ctx, a); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// TakesReasons reports whether people can write a reason with their vote, in the mode that [Connect] would choose.
func TakesReasons(block *spec.Slack, getenv func(string) string) bool {
	return modeOf(block, getenv) != "reactions"
}

// modeOf returns the block's mode, or the default: socket with an app token, else reactions.
func modeOf(block *spec.Slack, getenv func(string) string) string {
	switch {
	case block != nil && block.Mode != "":
		return block.Mode
	case strings.TrimSpace(getenv("SLACK_APP_TOKEN")) != "":
		return "socket"
	}
	return "reactions"
}

func checkBlock(block *spec.Slack) error {
	if block == nil {
		return errors.New(`the suite does not say where to ask in Slack; add slack { channel = "C0123456789" }, or use --approvals scripted`)
	}
	place := fmt.Sprintf("%s:%d", block.Source.File, block.Source.Line)
	switch {
	case block.Channel == "":
		return fmt.Errorf(`%s: the slack block has no channel; set channel to the id of one that the app is in, such as "C0123456789"`, place)
	case !slices.Contains([]string{"", "socket", "http", "reactions"}, block.Mode):
		return fmt.Errorf(`%s: Slack mode %q is not supported; set mode to "socket", "http" or "reactions"`, place, block.Mode)
	}
	return nil
}

// Name returns "slack".
func (a *Approver) Name() string { return "slack" }

// OpensLiveWrites makes it an [approvals.LiveApprover].
func (a *Approver) OpensLiveWrites() {}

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
	writeCtx, stopWrites := a.withGracePeriod(ctx)
	defer stopWrites()

	ticket.SetTrouble(errors.New("the request was still on its way to Slack"))
	p := newPosting(a, ticket)
	a.transport.expect(p)
	err := p.postAndListen(open, writeCtx)
	if open.Err() != nil {
		err = nil // the request was decided or withdrawn, which cancelled the last call
	}
	decision := p.end()
	if p.saved().TS == "" {
		return err
	}
	showErr := p.show(writeCtx, writeCtx, p.ending(decision, err, context.Cause(ctx)))
	if showErr != nil {
		a.warn(fmt.Sprintf("the Slack message for %s still looks open, though it is not: %v", label(cmp.Or(ticket.Scenario, "the review")), showErr))
	}
	// A decision stands either way. The error makes a resumed run show it again.
	return cmp.Or(err, showErr)
}

// Close stops listening. Close the broker first, so that open requests are withdrawn.
func (a *Approver) Close() error {
	a.transport.close()
	a.notices.close()
	a.api.connections.CloseIdleConnections()
	return nil
}

func (a *Approver) warn(message string) {
	if _, before := a.warned.LoadOrStore(message, true); !before && a.config.Warn != nil {
		a.config.Warn(message)
	}
}

// withGracePeriod returns a context that ends some time after the run does, for the messages' final updates.
func (a *Approver) withGracePeriod(run context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(run))
	stop := context.AfterFunc(run, func() {
		defer cancel()
		sleep(ctx, grace)
		if errors.Is(context.Cause(run), approvals.ErrPaused) {
			return // after Ctrl-C, do not also wait for rate limits
		}
		for end := time.Now().Add(throttledGrace); ctx.Err() == nil && time.Now().Before(end) && a.api.throttled("chat.update") > -requestTimeout; {
			sleep(ctx, time.Second)
		}
	})
	return ctx, func() { stop(); cancel() }
}
