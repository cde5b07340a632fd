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
	// lastPoll is how long before the expiry the last poll is made.
	lastPoll = time.Second
	// overduePoll is how long a poll may take before it counts as an outage.
	overduePoll = 3 * time.Second
	// maxNotices bounds the private notices for one message, should a crowd react to it.
	maxNotices = 20
)

var (
	errHiddenRejection = errors.New("the list of who reacted with :x: was cut short by Slack and may hide a rejection, so no approval counts")
	errOverdue         = errors.New("the reactions were still being fetched from Slack")
)

// reactions receives votes by polling a message's emoji. It holds no socket, so any number of jobs can share an app.
type reactions struct{}

func (reactions) instructions() string {
	return fmt.Sprintf("React with :%s: to approve or :%s: to reject.", approveEmoji, rejectEmoji)
}

func (reactions) expect(*posting) {}

func (reactions) close() {}

func (r reactions) listen(ctx context.Context, p *posting) error {
	// Seeding may be throttled, and must not hold up the polling.
	var seeding sync.WaitGroup
	defer seeding.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	seeding.Go(func() { r.seed(ctx, p) })

	for posted := time.Now(); ; {
		overdue := time.AfterFunc(overduePoll, func() { p.ticket.SetTrouble(errOverdue) })
		err := r.poll(ctx, p)
		overdue.Stop()
		if refused(err) {
			return err
		}
		p.ticket.SetTrouble(err)
		sleep(ctx, pollDelay(time.Since(posted), time.Until(p.ticket.Expires)))
		if ctx.Err() != nil {
			return nil
		}
	}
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
		err := p.approver.api.call(ctx, "reactions.add", func() error {
			return p.approver.api.AddReactionContext(ctx, emoji, p.ref())
		})
		if err != nil && ctx.Err() == nil && codeOf(err) != "already_reacted" {
			p.approver.warn(fmt.Sprintf("approvers must add the emoji themselves, because %v", err))
		}
	}
}

func (reactions) poll(ctx context.Context, p *posting) error {
	var item slackgo.ReactedItem
	err := p.approver.api.once(ctx, "reactions.get", func() (err error) {
		defer func() {
			// slack-go panics on an answer that has no message in it.
			if recover() != nil || (err == nil && item.Type != "message") {
				err = errIncomplete
			}
		}()
		item, err = p.approver.api.GetReactionsContext(ctx, p.ref(), slackgo.GetReactionsParameters{Full: true})
		return err
	})
	if err != nil {
		return err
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
	if err := p.countReactions(ctx, against); err != nil || p.ticket.Decision().Result != approvals.Pending {
		return err
	}
	if hidden {
		p.approver.warn(errHiddenRejection.Error())
		return errHiddenRejection
	}
	return p.countReactions(ctx, inFavour)
}

// countReactions stops at a voter who cannot be checked. A reaction is seen
// at every poll, so someone whose vote does not count is told only once.
func (p *posting) countReactions(ctx context.Context, votes []approvals.Vote) error {
	for _, vote := range votes {
		who, err := p.checkVoter(ctx, vote.Voter)
		if err != nil {
			return err
		}
		why := p.cast(vote, who)
		if who.barred != "" && !who.bot && !p.told[vote.Voter] && len(p.told) < maxNotices {
			p.told[vote.Voter] = true
			p.approver.notices.send(p.saved().place, vote.Voter, why)
		}
	}
	return nil
}

func (p *posting) ref() slackgo.ItemRef {
	r := p.saved()
	return slackgo.NewRefToMessage(r.Channel, r.TS)
}
