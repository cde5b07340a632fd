package slack

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/preflight/preflight/approvals"
)

const (
	approveAction = "approve"
	rejectAction  = "reject"
	reasonField   = "reason"
	longestReason = 1000

	// A click can open a form for three seconds. Checking the voter first may take one of them.
	triggerLife       = 3 * time.Second
	voterCheckTimeout = time.Second
	// resumeWait is how long a click waits for a resumed run to take up its request.
	resumeWait = 5 * time.Second
)

// A click says what was voted on. A button's value holds the first three fields, and the reason form holds them all.
type click struct {
	Run    string `json:"run"`
	Ticket string `json:"ticket"`
	Mark   string `json:"mark"`
	place
	TS string `json:"ts,omitempty"`
}

func (c click) encode() string {
	text, _ := json.Marshal(c)
	return string(text)
}

func (p *posting) actions() slackgo.Block {
	value := click{Run: p.approver.config.RunID, Ticket: p.ticket.ID, Mark: p.mark}.encode()
	approve := "Approve"
	if review := p.ticket.Review; review != nil && review.Override {
		approve = "Accept anyway"
	}
	return slackgo.NewActionBlock("vote-"+rand.Text()[:8],
		slackgo.NewButtonBlockElement(approveAction, value, plain(approve)).WithStyle(slackgo.StylePrimary),
		slackgo.NewButtonBlockElement(rejectAction, value, plain("Reject")).WithStyle(slackgo.StyleDanger),
	)
}

type form struct{ action, title, subject, hint, submit string }

func (p *posting) form(approve bool) form {
	if p.ticket.Review != nil {
		return p.reviewForm(approve)
	}
	subject := fmt.Sprintf("Reject the call to %s in %s?", label(p.ticket.Tool), label(p.ticket.Scenario))
	return form{rejectAction, "Reject this call", subject, "The agent reads this, and it goes in the report.", "Reject"}
}

func (f form) view(c click) slackgo.ModalViewRequest {
	input := slackgo.NewPlainTextInputBlockElement(nil, reasonField)
	input.Multiline, input.MaxLength, input.FocusOnLoad = true, longestReason, true
	reason := slackgo.NewInputBlock(reasonField, plain("Reason"), plain(f.hint), input)
	reason.Optional = f.action == rejectAction
	subject := fmt.Sprintf("%s Nothing is recorded until you press %s below.", f.subject, f.submit)
	return slackgo.ModalViewRequest{
		Type: slackgo.VTModal, CallbackID: f.action, PrivateMetadata: c.encode(),
		Title: plain(f.title), Submit: plain(f.submit), Close: plain("Cancel"),
		Blocks: slackgo.Blocks{BlockSet: []slackgo.Block{slackgo.NewSectionBlock(plain(subject), nil, nil), reason}},
	}
}

// handle processes a click or a submitted form. The app may have other buttons and forms, which are ignored.
func (b *buttons) handle(callback slackgo.InteractionCallback) {
	vote := approvals.Vote{Voter: callback.User.ID}
	if vote.Voter == "" {
		return
	}
	if callback.Type == slackgo.InteractionTypeViewSubmission {
		if c, ok := decodeClick(callback.View.PrivateMetadata); ok {
			vote.Approve = callback.View.CallbackID == approveAction
			if state := callback.View.State; state != nil {
				reason := []rune(strings.TrimSpace(state.Values[reasonField][reasonField].Value))
				vote.Reason = string(reason[:min(len(reason), longestReason)])
			}
			if p := b.postingOf(c, vote.Voter); p != nil {
				p.queueVote(c, vote)
			}
		}
		return
	}
	for _, action := range callback.ActionCallback.BlockActions {
		c, ok := decodeClick(action.Value)
		if !ok || (action.ActionID != approveAction && action.ActionID != rejectAction) {
			continue
		}
		c.Channel = cmp.Or(callback.Container.ChannelID, callback.Channel.ID)
		c.TS = cmp.Or(callback.Container.MessageTs, callback.Message.Timestamp)
		if thread := cmp.Or(callback.Container.ThreadTs, callback.Message.ThreadTimestamp); thread != c.TS {
			c.Thread = thread
		}
		vote.Approve = action.ActionID == approveAction
		if p := b.postingOf(c, vote.Voter); p != nil {
			if handled := b.askReason(p, c, vote, callback.TriggerID); !handled {
				p.queueVote(c, vote)
			}
		}
	}
}

func decodeClick(text string) (c click, ok bool) {
	err := json.Unmarshal([]byte(text), &c)
	return c, err == nil && c.Mark != ""
}

// postingOf finds the request that was voted on, or tells the voter that this run has none.
func (b *buttons) postingOf(c click, voter string) *posting {
	if c.Run != b.approver.config.RunID {
		b.approver.notices.send(c.place, voter, anotherRun)
		return nil
	}
	ctx := b.approver.notices.ctx
	for end := time.Now().Add(resumeWait); ; {
		b.mu.Lock()
		p := b.postings[c.Ticket]
		b.mu.Unlock()
		if p != nil && p.mark == c.Mark {
			return p
		}
		if p != nil || time.Now().After(end) || ctx.Err() != nil {
			b.approver.notices.send(c.place, voter, notOpen)
			return nil
		}
		sleep(ctx, 20*time.Millisecond)
	}
}

// askReason opens the reason form for a rejection or an override, or tells a barred voter so, and reports
// whether it did. If not, the click itself is the vote: a rejection needs no reason to count.
func (b *buttons) askReason(p *posting, c click, vote approvals.Vote, trigger string) bool {
	if (vote.Approve && !p.ticket.LacksReason(vote)) || trigger == "" || p.whyClosed() != "" {
		return false
	}
	if _, again := b.triggers.LoadOrStore(trigger, true); again {
		return true // the same click, delivered twice
	}
	ctx, cancel := context.WithTimeout(b.approver.notices.ctx, triggerLife)
	defer cancel()
	look, stop := context.WithTimeout(ctx, voterCheckTimeout)
	defer stop()
	if who, err := p.checkVoter(look, vote.Voter); err == nil && who.barred != "" {
		b.approver.notices.send(c.place, vote.Voter, p.notAllowed(who))
		return true
	}
	err := b.approver.api.once(ctx, "views.open", func() error {
		opened, err := b.approver.api.OpenViewContext(ctx, trigger, p.form(vote.Approve).view(c))
		if err == nil && !opened.Ok {
			return errIncomplete
		}
		return err
	})
	if err != nil && vote.Approve {
		b.approver.warn(fmt.Sprintf("an approval in Slack has no reason and does not count, because %v", err))
	} else if err != nil {
		b.approver.warn(fmt.Sprintf("a rejection in Slack has no reason, because %v", err))
	}
	return err == nil
}
