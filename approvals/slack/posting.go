package slack

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	slackgo "github.com/slack-go/slack"

	"github.com/preflight/preflight/approvals"
)

// A posting is one request's message.
type posting struct {
	*Approver
	ticket *approvals.Ticket
	// mark is a block id that tells this message from every other.
	mark        string
	channel, ts string // ts is empty until it is posted
}

func newPosting(a *Approver, ticket *approvals.Ticket) *posting {
	return &posting{Approver: a, ticket: ticket, mark: "preflight-" + rand.Text(), channel: a.config.Suite.Slack.Channel}
}

// post sends the message once. It stops trying when ctx ends, but a call under
// way runs on lasting: a message that we lost track of could never be closed.
func (p *posting) post(ctx, lasting context.Context) error {
	if err := checkFits(p.ticket); err != nil {
		return err
	}
	if err := p.checkRoles(ctx); err != nil {
		return err
	}
	content := p.message(p.waiting())
	return retry(ctx, func() error {
		err := p.api.once(ctx, "chat.postMessage", func() error {
			channel, ts, err := p.api.PostMessageContext(lasting, p.channel, content...)
			if err != nil {
				return err
			}
			if ts == "" {
				return errIncomplete
			}
			p.channelIDs.Store(p.channel, cmp.Or(channel, p.channel))
			p.channel, p.ts = cmp.Or(channel, p.channel), ts
			return nil
		})
		f, ok := errors.AsType[*failure](err)
		if !ok || !f.unsure || ctx.Err() != nil {
			return err
		}
		switch lookErr := p.find(ctx); {
		case p.ts != "":
			return nil
		case lookErr == nil || f.status == http.StatusServiceUnavailable || f.code == "service_unavailable":
			return err
		default:
			// Only a *failure is tried again. A second message would split the votes, and could hide a rejection.
			return fmt.Errorf("%s; it may have been posted all the same, and looking for it failed too: %s", f.message, lookErr.Error())
		}
	})
}

func (p *posting) checkRoles(ctx context.Context) error {
	if _, err := p.people.self(ctx); err != nil {
		return err
	}
	policy := p.ticket.Policy
	members, err := p.people.members(ctx, policy.Roles)
	switch {
	case err != nil:
		return err
	case len(members) == 0:
		return fmt.Errorf("nobody in Slack may decide policy %q; give its approver_role slack_users, slack_emails or slack_groups", policy.Name)
	case len(members) < policy.Quorum:
		p.warn(fmt.Sprintf("policy %q needs a quorum of %d, but its roles name only %d in Slack; add people, or lower the quorum", policy.Name, policy.Quorum, len(members)))
	}
	return nil
}

// find looks for the message after a post whose result is unknown, and adopts it.
func (p *posting) find(ctx context.Context) error {
	self, err := p.people.self(ctx)
	if err != nil {
		return err
	}
	channel := p.channel
	if id, ok := p.channelIDs.Load(channel); ok {
		channel = id.(string)
	}
	return p.api.call(ctx, "conversations.history", func() error {
		history, err := p.api.GetConversationHistoryContext(ctx, &slackgo.GetConversationHistoryParameters{ChannelID: channel, Limit: 100})
		if err != nil {
			return err
		}
		if !history.Ok {
			return errIncomplete
		}
		for _, m := range history.Messages {
			ours := m.User == self.UserID || (m.BotID != "" && m.BotID == self.BotID)
			if ours && slices.ContainsFunc(m.Blocks.BlockSet, func(b slackgo.Block) bool { return strings.HasPrefix(b.ID(), p.mark) }) {
				p.channel, p.ts = channel, m.Timestamp
			}
		}
		return nil
	})
}

// show updates the message. A decision stands whether or not that works.
func (p *posting) show(ctx context.Context, s status) {
	err := p.api.call(ctx, "chat.update", func() error {
		_, _, _, err := p.api.UpdateMessageContext(ctx, p.channel, p.ts, p.message(s)...)
		return err
	})
	if err != nil && s.final {
		p.warn(fmt.Sprintf("the Slack message for %s still looks open, though it is not: %v", label(p.ticket.Scenario), err))
	}
}

// count casts the votes of those who may decide, in order, and reports whether
// any was new. It stops at a voter whom it cannot judge.
func (p *posting) count(ctx context.Context, votes []approvals.Vote) (changed bool, err error) {
	for _, vote := range votes {
		who, err := p.people.standingOf(ctx, vote.Voter, p.ticket.Policy.Roles)
		if err != nil {
			return changed, err
		}
		vote.Name = who.name
		if who.barred == "" && p.ticket.Cast(vote) {
			changed = true
		}
	}
	return changed, nil
}
