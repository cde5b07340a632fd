package slack

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/preflight/preflight/approvals"
)

const (
	approveEmoji = "white_check_mark"
	rejectEmoji  = "x"

	fastestPoll = 500 * time.Millisecond
	slowestPoll = 10 * time.Second
	// lastPoll is how long before the expiry the last look is taken.
	lastPoll = time.Second
	// overduePoll is how long a look may take before the request counts as unwatched.
	overduePoll = 3 * time.Second
)

var (
	errHiddenVeto = errors.New("the list of who reacted with :x: was cut short by Slack and may hide a rejection, so no approval counts")
	errOverdue    = errors.New("the reactions were still being fetched from Slack")
)

// reactions hears votes by polling a message's emoji. It holds no socket, so any number of jobs can share an app.
type reactions struct{}

func (reactions) instructions() string {
	return fmt.Sprintf("React with :%s: to approve or :%s: to reject.", approveEmoji, rejectEmoji)
}

func (r reactions) listen(ctx context.Context, p *posting) error {
	// Seeding may be throttled, and must not hold up the polling.
	var seeding sync.WaitGroup
	defer seeding.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	seeding.Go(func() { r.seed(ctx, p) })

	for posted := time.Now(); ; {
		overdue := time.AfterFunc(overduePoll, func() { p.ticket.SetTrouble(errOverdue) })
		changed, err := r.poll(ctx, p)
		overdue.Stop()
		if refused(err) {
			return err
		}
		p.ticket.SetTrouble(err)
		if changed && p.ticket.Decision().Result == approvals.Pending {
			r.showVotes(ctx, p)
		}
		if !sleep(ctx, pollDelay(time.Since(posted), time.Until(p.ticket.Expires))) {
			return nil
		}
	}
}

// showVotes is not cut short by a decision: a stray update could land after the ending.
func (reactions) showVotes(ctx context.Context, p *posting) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	p.show(ctx, p.waiting())
}

// pollDelay grows with the request's age, since most answers come at once or much later.
func pollDelay(age, left time.Duration) time.Duration {
	delay := jitter(min(max(age/8, fastestPoll), slowestPoll))
	if left > lastPoll {
		return min(delay, left-lastPoll)
	}
	return delay
}

// seed adds both emoji, so that a vote is one tap.
func (reactions) seed(ctx context.Context, p *posting) {
	for _, emoji := range []string{approveEmoji, rejectEmoji} {
		err := p.api.call(ctx, "reactions.add", func() error {
			return p.api.AddReactionContext(ctx, emoji, slackgo.NewRefToMessage(p.channel, p.ts))
		})
		if err != nil && ctx.Err() == nil && codeOf(err) != "already_reacted" {
			p.warn(fmt.Sprintf("approvers must add the emoji themselves, because %v", err))
		}
	}
}

func (reactions) poll(ctx context.Context, p *posting) (changed bool, err error) {
	var item slackgo.ReactedItem
	err = p.api.once(ctx, "reactions.get", func() (err error) {
		defer func() {
			// slack-go panics on an answer that has no message in it.
			if recover() != nil || (err == nil && item.Type != "message") {
				err = errIncomplete
			}
		}()
		item, err = p.api.GetReactionsContext(ctx, slackgo.NewRefToMessage(p.channel, p.ts), slackgo.GetReactionsParameters{Full: true})
		return err
	})
	if err != nil {
		return false, err
	}
	var against, inFavour []approvals.Vote
	hidden := false
	for _, reaction := range item.Reactions {
		for _, id := range reaction.Users {
			switch reaction.Name {
			case rejectEmoji:
				against = append(against, approvals.Vote{Voter: id})
			case approveEmoji:
				inFavour = append(inFavour, approvals.Vote{Voter: id, Approve: true})
			}
		}
		hidden = hidden || (reaction.Name == rejectEmoji && reaction.Count > len(reaction.Users))
	}
	// Reactions carry no time, so a rejection goes before the approvals seen with it.
	changed, err = p.count(ctx, against)
	if changed || err != nil {
		return changed, err
	}
	if hidden {
		p.warn(errHiddenVeto.Error())
		return false, errHiddenVeto
	}
	return p.count(ctx, inFavour)
}
