package slack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/approvals/slack/internal/listen"
)

var (
	errVoterUnchecked  = errors.New("a vote was still waiting for Slack to say who cast it")
	errMessageOutdated = errors.New("the message was not known to be in Slack with its buttons")
)

// buttons receives votes as clicks, over a socket or by HTTP.
type buttons struct {
	approver *Approver
	listener *listen.Listener
	triggers sync.Map // trigger ids of the clicks that opened the reason form

	mu       sync.Mutex
	postings map[string]*posting // by ticket id; those that are over stay, to answer late clicks
	trouble  error
}

func newButtons(ctx context.Context, a *Approver) (*buttons, error) {
	b := &buttons{approver: a, postings: map[string]*posting{}}
	config := listen.Config{Handle: b.handle, Warn: a.warn, Trouble: b.setTrouble}
	secret := strings.TrimSpace(a.config.Getenv("SLACK_SIGNING_SECRET"))
	var err error
	switch {
	case a.mode == "http" && secret == "":
		err = errors.New(`SLACK_SIGNING_SECRET is not set, and mode "http" needs it; set it to the Signing Secret on the app's Basic Information page`)
	case a.mode == "http":
		b.listener, err = listen.HTTP(a.config.Suite.Slack.Listen, secret, config)
	case strings.TrimSpace(a.config.Getenv("SLACK_APP_TOKEN")) == "":
		err = errors.New(`SLACK_APP_TOKEN is not set, and mode "socket" needs it; set it to an app-level token (xapp-…) with the scope connections:write, or set mode = "reactions"`)
	default:
		b.listener, err = listen.Socket(ctx, a.api.Client, config)
	}
	return b, err
}

func (*buttons) instructions() string { return "Any one of them can reject it." }

func (b *buttons) close() { b.listener.Close() }

func (b *buttons) expect(p *posting) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.postings[p.ticket.ID] = p
}

func (b *buttons) setTrouble(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.trouble = err
	for _, p := range b.postings {
		p.wake.raise()
	}
}

// troubleOf says why votes on the request cannot be received just now, or returns nil.
func (b *buttons) troubleOf(p *posting) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.trouble == nil && p.outdated.Load() {
		return errMessageOutdated
	}
	return b.trouble
}

// listen counts a request's clicks. Each stays in the receipt until its voter has been checked, however long that takes.
func (b *buttons) listen(ctx context.Context, p *posting) error {
	for ctx.Err() == nil {
		vote, ok := p.nextClick()
		if !ok {
			p.ticket.SetTrouble(b.troubleOf(p))
			select {
			case <-p.wake:
			case <-ctx.Done():
			}
			continue
		}
		p.ticket.SetTrouble(errVoterUnchecked)
		who, err := p.checkVoter(ctx, vote.Voter)
		if refused(err) {
			return err
		} else if err != nil {
			p.ticket.SetTrouble(err)
			sleep(ctx, jitter(time.Second))
			continue
		}
		if next, _ := p.nextClick(); !same(next, vote) {
			continue // a rejection came meanwhile
		}
		p.approver.notices.send(p.saved().place, vote.Voter, p.cast(vote, who))
		err = p.save(func(r *receipt) {
			r.Clicks = slices.DeleteFunc(r.Clicks, func(v approvals.Vote) bool { return same(v, vote) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// nextClick puts rejections first, so that no approval overtakes one.
func (p *posting) nextClick() (approvals.Vote, bool) {
	clicks := p.saved().Clicks
	if len(clicks) == 0 {
		return approvals.Vote{}, false
	}
	return clicks[max(0, slices.IndexFunc(clicks, func(v approvals.Vote) bool { return !v.Approve }))], true
}

// whyClosed returns what to tell a voter if the request takes no more votes.
func (p *posting) whyClosed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if d := p.ticket.Decision(); p.ended || d.Result != approvals.Pending {
		return tooLate(d)
	}
	return ""
}

// queueVote saves a click in the receipt, for listen to count.
func (p *posting) queueVote(c click, vote approvals.Vote) {
	if why := p.whyClosed(); why != "" {
		p.approver.notices.send(c.place, vote.Voter, why)
		return
	}
	if p.ticket.LacksReason(vote) {
		p.approver.notices.send(c.place, vote.Voter, noReason)
		return
	}
	vote.At = time.Now().UTC()
	err := p.save(func(r *receipt) {
		if r.TS == "" && c.TS != "" && c.Channel != "" {
			r.Channel, r.TS = c.Channel, c.TS // the post's answer was lost, or is still on its way
		}
		if !slices.ContainsFunc(r.Clicks, func(v approvals.Vote) bool { return same(v, vote) }) {
			r.Clicks = append(r.Clicks, vote)
		}
	})
	if err != nil {
		p.approver.warn(fmt.Sprintf("a vote in Slack may be lost: %v", err))
	}
	p.wake.raise()
}
