package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/preflight/preflight/approvals/internal/display"
)

const (
	// clockSkew is how far Slack's clock may be from ours.
	clockSkew = 10 * time.Minute
	maxPages  = 20
)

// post posts the request, and before each retry checks that the last try did not post it after all.
func (p *posting) post(ctx, writeCtx context.Context) error {
	if err := p.checkRoles(ctx); err != nil {
		return err
	}
	mentions, err := p.approver.people.mentionRoles(ctx, p.ticket.Policy.Roles)
	if err != nil {
		return err
	}
	channel := p.channel()
	placement, err := p.approver.feed(channel).placement(ctx)
	if err != nil {
		return err
	}
	defer func() { placement.posted(p.saved().TS) }()
	p.mu.Lock()
	p.receipt.place, p.receipt.Host = place{channel, placement.thread}, placement.newThread != nil
	p.receipt.Mentions = mentions
	p.mu.Unlock()

	return retry(ctx, func() error {
		err := p.send(ctx, writeCtx)
		f, ok := errors.AsType[*failure](err)
		if !ok || !f.unsure || p.saved().Sent.IsZero() {
			return err
		}
		switch lookErr := p.find(writeCtx); {
		case p.saved().TS != "":
			return nil
		case lookErr == nil || f.status == http.StatusServiceUnavailable || f.code == "service_unavailable":
			return err
		case p.approver.mode != "reactions" && refused(lookErr):
			// The buttons of both copies would vote on the one ticket.
			p.approver.warn(fmt.Sprintf("a request may appear twice in Slack, since a post failed and %v", lookErr))
			return err
		default:
			// Only a *failure is tried again. A second message would split the votes, and could hide a rejection.
			return fmt.Errorf("%s; it may have been posted all the same, and looking for it failed too: %s", f.message, lookErr.Error())
		}
	})
}

// send makes one try. It saves Sent first, and clears it only if Slack certainly did not post the message.
func (p *posting) send(ctx, writeCtx context.Context) error {
	at := p.saved().place
	content := p.message(p.waiting())
	if at.Thread != "" {
		content = append(content, slackgo.MsgOptionTS(at.Thread))
	}
	var channel, ts string
	var saveErr error
	err := p.approver.api.once(ctx, "chat.postMessage", func() (err error) {
		if saveErr = p.save(func(r *receipt) { r.Sent = time.Now().UTC() }); saveErr != nil {
			return nil
		}
		if channel, ts, err = p.approver.api.PostMessageContext(writeCtx, at.Channel, content...); err == nil && ts == "" {
			return errIncomplete
		}
		return err
	})
	if saveErr != nil {
		return saveErr
	}
	if f, ok := errors.AsType[*failure](err); ok && !f.unsure {
		return cmp.Or(p.save(func(r *receipt) { r.Sent = time.Time{} }), err)
	} else if ok {
		return err
	}
	channel = cmp.Or(channel, at.Channel)
	p.approver.channelIDs.Store(at.Channel, channel)
	return p.save(func(r *receipt) { r.Channel, r.TS = channel, ts })
}

// channel is that of the policy's first role with one of its own, or else the slack block's.
func (p *posting) channel() string {
	policy, usual := p.ticket.Policy, p.approver.config.Suite.Slack.Channel
	chosen := ""
	for _, role := range policy.Roles {
		chosen = cmp.Or(chosen, role.Channel)
	}
	chosen = cmp.Or(chosen, usual)
	for _, role := range policy.Roles {
		if cmp.Or(role.Channel, usual) != chosen {
			p.approver.warn(fmt.Sprintf("the roles of policy %q have different channels, and it asks only in %s; see that the people of approver_role %q are there", policy.Name, chosen, role.Name))
		}
	}
	return chosen
}

func (p *posting) checkRoles(ctx context.Context) error {
	if _, err := p.approver.people.self(ctx); err != nil {
		return err
	}
	policy := p.ticket.Policy
	members, err := p.approver.people.members(ctx, policy.Roles)
	switch {
	case err != nil:
		return err
	case len(members) == 0:
		return fmt.Errorf("nobody in Slack may decide policy %q; give its approver_role slack_users, slack_emails or slack_groups", policy.Name)
	case len(members) < policy.Quorum:
		p.approver.warn(fmt.Sprintf("policy %q needs a quorum of %d, but its roles name only %d in Slack; add people, or lower the quorum", policy.Name, policy.Quorum, len(members)))
	}
	return nil
}

// find searches Slack for a post whose result is unknown. It saves the message's TS, or clears Sent if there is none.
func (p *posting) find(ctx context.Context) error {
	self, err := p.approver.people.self(ctx)
	if err != nil {
		return err
	}
	sent := p.saved()
	if id, ok := p.approver.channelIDs.Load(sent.Channel); ok {
		sent.Channel = id.(string)
	}
	cursor := ""
	for range maxPages {
		var messages []slackgo.Message
		if messages, cursor, err = p.page(ctx, sent.place, cursor); err != nil {
			return err
		}
		for _, m := range messages {
			ours := m.User == self.UserID || (m.BotID != "" && m.BotID == self.BotID) || (m.User == "" && m.BotID == "")
			if ours && slices.ContainsFunc(m.Blocks.BlockSet, func(b slackgo.Block) bool { return strings.HasPrefix(b.ID(), p.mark) }) {
				return p.save(func(r *receipt) { r.Channel, r.TS = sent.Channel, m.Timestamp })
			}
			// A channel is listed newest first.
			if at, _ := strconv.ParseFloat(m.Timestamp, 64); sent.Thread == "" && int64(at) < sent.Sent.Add(-clockSkew).Unix() {
				cursor = ""
			}
		}
		if cursor == "" {
			return p.save(func(r *receipt) { r.Sent = time.Time{} })
		}
	}
	return errors.New("too many messages have come since")
}

func (p *posting) page(ctx context.Context, at place, cursor string) (messages []slackgo.Message, next string, err error) {
	if at.Thread != "" {
		err = p.approver.api.call(ctx, "conversations.replies", func() (err error) {
			messages, _, next, err = p.approver.api.GetConversationRepliesContext(ctx, &slackgo.GetConversationRepliesParameters{ChannelID: at.Channel, Timestamp: at.Thread, Cursor: cursor, Limit: 100})
			if err == nil && len(messages) == 0 && cursor == "" {
				return errIncomplete // a thread has at least its first message
			}
			return err
		})
		return messages, next, err
	}
	err = p.approver.api.call(ctx, "conversations.history", func() error {
		history, err := p.approver.api.GetConversationHistoryContext(ctx, &slackgo.GetConversationHistoryParameters{ChannelID: at.Channel, Cursor: cursor, Limit: 100})
		if err != nil {
			return err
		}
		if !history.Ok {
			return errIncomplete
		}
		messages, next = history.Messages, history.ResponseMetaData.NextCursor
		return nil
	})
	return messages, next, err
}

// fileName differs for each request, since several may share a thread.
func (p *posting) fileName() string {
	return "arguments-" + strings.ToLower(p.mark[max(0, len(p.mark)-6):]) + ".txt"
}

// file is what a message cannot hold: a review's report, or a call's arguments.
func (p *posting) file() File {
	if p.ticket.Review != nil {
		return *p.approver.config.Report
	}
	return File{p.fileName(), strings.Join(display.Args(p.ticket.Args), "\n") + "\n"}
}

func (p *posting) attach(ctx context.Context) error {
	r := p.saved()
	if err := p.approver.api.upload(ctx, p.file(), place{r.Channel, cmp.Or(r.Thread, r.TS)}); err != nil {
		return err
	}
	return p.save(func(r *receipt) { r.Filed = true })
}
