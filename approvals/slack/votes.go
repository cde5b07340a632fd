package slack

import (
	"context"
	"fmt"
	"sync"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/preflight/preflight/approvals"
)

const (
	notOpen    = "This request is no longer open, so your vote changed nothing."
	anotherRun = "This request is from an earlier run, or another one that did not get your click, so your vote changed nothing."
	noReason   = "This run has not passed, so your approval counts only with a written reason. Press the button again, and say why you accept it."

	noticeTimeout = time.Minute
	// noticeGrace is how long the end of a run waits for private notices.
	noticeGrace = 3 * time.Second
)

func (p *posting) checkVoter(ctx context.Context, voter string) (eligibility, error) {
	return p.approver.people.eligibilityOf(ctx, voter, p.ticket.Policy.Roles)
}

// cast counts a vote from any transport. If the vote changes nothing, it returns what to tell the voter.
func (p *posting) cast(vote approvals.Vote, who eligibility) (why string) {
	if who.barred != "" {
		return p.notAllowed(who)
	}
	vote.Name = who.name
	if counted := p.ticket.Cast(vote); counted {
		p.needsUpdate.raise()
		return ""
	}
	if d := p.ticket.Decision(); d.Result != approvals.Pending || !time.Now().Before(p.ticket.Expires) {
		return tooLate(d)
	}
	return "You have already approved this request, and each person counts once. It needs someone else's approval too."
}

func (p *posting) notAllowed(who eligibility) string {
	return fmt.Sprintf("You may not decide this request, so your vote does not count: your account %s. Only full members of this workspace in %s may decide.", who.barred, p.roleNames())
}

func tooLate(d approvals.Decision) string {
	switch d.Result {
	case approvals.Approved, approvals.Rejected:
		return fmt.Sprintf("This request was already %s, so your vote changed nothing.", d.Result)
	case approvals.Expired:
		return "This request has expired, so your vote changed nothing."
	}
	return notOpen
}

func same(a, b approvals.Vote) bool { return a.Voter == b.Voter && a.Approve == b.Approve }

// notices sends ephemeral messages in the background, so that no vote waits for one.
type notices struct {
	api  *api
	warn func(string)

	ctx     context.Context
	cancel  context.CancelFunc
	mu      sync.Mutex
	closed  bool
	sending sync.WaitGroup
}

func newNotices(api *api, warn func(string)) *notices {
	ctx, cancel := context.WithCancel(context.Background())
	return &notices{api: api, warn: warn, ctx: ctx, cancel: cancel}
}

func (n *notices) send(at place, user, text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed || text == "" || at.Channel == "" {
		return
	}
	content := []slackgo.MsgOption{slackgo.MsgOptionText(text, false), slackgo.MsgOptionParse(false), slackgo.MsgOptionDisableMarkdown()}
	if at.Thread != "" {
		content = append(content, slackgo.MsgOptionTS(at.Thread))
	}
	n.sending.Go(func() {
		ctx, cancel := context.WithTimeout(n.ctx, noticeTimeout)
		defer cancel()
		err := n.api.call(ctx, "chat.postEphemeral", func() error {
			_, err := n.api.PostEphemeralContext(ctx, at.Channel, user, content...)
			return err
		})
		if err != nil && ctx.Err() == nil {
			n.warn(fmt.Sprintf("someone could not be told why their vote did not count: %v", err))
		}
	})
}

func (n *notices) close() {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	defer n.cancel()
	defer time.AfterFunc(noticeGrace, n.cancel).Stop()
	n.sending.Wait()
}
