package slack

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/preflight/preflight/approvals"
)

type place struct {
	Channel string `json:"channel,omitempty"`
	Thread  string `json:"thread,omitempty"`
}

// A receipt is what a resumed run needs to go on with a message.
type receipt struct {
	place
	Mark string `json:"mark"`
	// Sent is the time of a post that may have reached Slack, or zero.
	Sent time.Time `json:"sent,omitzero"`
	TS   string    `json:"ts,omitempty"` // empty until the message is known to be there
	// Host says that other requests go in this message's thread.
	Host bool `json:"host,omitempty"`
	// Mentions is mrkdwn that names those who may decide.
	Mentions string `json:"mentions,omitempty"`
	// Filed says that the file is in the thread.
	Filed bool `json:"filed,omitempty"`
	// Clicks are votes whose voters are still to be checked. Slack will not send them again.
	Clicks []approvals.Vote `json:"clicks,omitempty"`
}

// A posting is one request's message.
type posting struct {
	approver *Approver
	ticket   *approvals.Ticket
	// mark is a block id that tells this message from every other.
	mark      string
	needsFile bool
	// needsUpdate wakes refresh to update the message, and wake wakes the transport's listen.
	needsUpdate, wake signal
	told              map[string]bool // who was told that their reaction does not count

	// outdated says that the message may not show that voting is open.
	outdated atomic.Bool

	mu      sync.Mutex
	receipt receipt
	ended   bool
}

// A signal wakes one goroutine, however often it is raised.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func newPosting(a *Approver, ticket *approvals.Ticket) *posting {
	p := &posting{
		approver: a, ticket: ticket, needsFile: ticket.Review != nil || !fits(ticket.Args),
		needsUpdate: make(signal, 1), wake: make(signal, 1), told: map[string]bool{},
	}
	if found := ticket.Receipt(&p.receipt); !found {
		p.receipt = receipt{Mark: "preflight-" + rand.Text()}
	}
	p.mark = p.receipt.Mark
	return p
}

func (p *posting) saved() receipt {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.receipt
	r.Clicks = slices.Clone(r.Clicks)
	return r
}

// save changes the receipt, and returns once the disk has it.
func (p *posting) save(change func(*receipt)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.receipt)
	return p.ticket.SaveReceipt(p.receipt)
}

// end stops the posting taking clicks, and returns the ticket's last state.
func (p *posting) end() approvals.Decision {
	p.mu.Lock()
	p.ended = true
	r := p.receipt
	p.mu.Unlock()
	decision := p.ticket.Decision()
	if decision.Result != approvals.Pending {
		for _, late := range r.Clicks {
			if !slices.ContainsFunc(decision.Votes, func(v approvals.Vote) bool { return same(v, late) }) {
				p.approver.notices.send(r.place, late.Voter, tooLate(decision))
			}
		}
	}
	return decision
}

// postAndListen posts the request, or finds the earlier post, and counts votes until ctx ends.
// Writes use writeCtx, which outlives ctx: a cancelled write could still arrive, and overwrite the final update.
func (p *posting) postAndListen(ctx, writeCtx context.Context) error {
	before := p.saved()
	if before.TS == "" && !before.Sent.IsZero() {
		// Look even for a request that is decided, so that its message can get its final update.
		if err := p.find(writeCtx); err != nil && (p.approver.mode == "reactions" || p.needsFile) {
			return fmt.Errorf("the request may have been posted before the run stopped, and looking for it failed: %w", err)
		} else if err != nil {
			p.approver.warn(fmt.Sprintf("a request may have been posted before the run stopped, so it is not posted again; if it is not in Slack, start a new run (%v)", err))
		}
	}
	if p.ticket.Decision().Result != approvals.Pending {
		return nil
	}
	if r := p.saved(); r.TS != "" || !r.Sent.IsZero() {
		p.outdated.Store(true) // it may say that it is paused
		p.needsUpdate.raise()
	} else if err := p.post(ctx, writeCtx); err != nil {
		return err
	}
	if p.needsFile && !p.saved().Filed {
		if err := p.attach(ctx); err != nil && p.ticket.Review != nil {
			return fmt.Errorf("the report cannot be uploaded, and nobody signs off what they cannot see: %w", err)
		} else if err != nil {
			return fmt.Errorf("the arguments of %s are too long for a message, and nobody approves what they cannot see: %w", p.ticket.Tool, err)
		}
		if err := p.show(ctx, writeCtx, p.waiting()); err != nil {
			return err
		}
	}

	var refreshing sync.WaitGroup
	defer refreshing.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	refreshing.Go(func() { cancel(p.refresh(ctx, writeCtx)) })
	if err := p.approver.transport.listen(ctx, p); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// refresh keeps the open message up to date, without holding up the votes.
// It returns an error if nobody can vote on the message any more.
func (p *posting) refresh(ctx, writeCtx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-p.needsUpdate:
		}
		if p.saved().TS == "" || p.ticket.Decision().Result != approvals.Pending {
			continue
		}
		err := p.show(ctx, writeCtx, p.waiting())
		if err == nil {
			p.outdated.Store(false)
		}
		p.wake.raise()
		switch {
		case codeOf(err) == "message_not_found":
			return err
		case err != nil && !refused(err):
			sleep(ctx, jitter(defaultRetryAfter))
			if ctx.Err() == nil {
				p.needsUpdate.raise()
			}
		}
	}
}

// show updates the message. It stops trying when ctx ends.
func (p *posting) show(ctx, writeCtx context.Context, s status) error {
	r := p.saved()
	return p.approver.api.call(ctx, "chat.update", func() error {
		_, _, _, err := p.approver.api.UpdateMessageContext(writeCtx, r.Channel, r.TS, p.message(s)...)
		return err
	})
}
