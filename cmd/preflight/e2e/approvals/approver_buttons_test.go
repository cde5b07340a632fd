package approvals_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preflight/preflight/approvals"
	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// newButtonBench has an app token, which alone selects Socket Mode.
func newButtonBench(t *testing.T) *approverBench {
	b := newApproverBench(t)
	b.EnableSocketMode()
	b.env["SLACK_APP_TOKEN"] = fake.AppToken
	return b
}

func (b *approverBench) wantNotice(user, part string) {
	b.t.Helper()
	testkit.Eventually(b.t, fmt.Sprintf("%s is told %q", user, part), func() bool {
		return strings.Contains(strings.Join(b.Notices(user), "\n"), part)
	})
}

func TestClicksThatChangeNothingAreExplained(t *testing.T) {
	t.Parallel()
	b := newButtonBench(t)
	b.request.Policy.Quorum = 2
	ticket := b.ask()
	m := b.Await()
	b.Click(m, "U0OTHER", "Approve")
	b.wantNotice("U0OTHER", "not in an approver role")
	b.Click(m, "U0A", "Approve")
	b.Await("1 of 2")
	b.Click(m, "U0A", "Approve")
	b.wantNotice("U0A", "counts once")
	b.want(ticket, approvals.Pending, "")

	form := b.AwaitModal(b.Click(m, "U0A", "Reject"))
	b.Click(m, "U0B", "Approve")
	if ending := b.Await("Approved by"); len(ending.Buttons) > 0 {
		t.Errorf("the ending has buttons: %+v", ending.Buttons)
	}
	b.Submit(form, "late")
	b.wantNotice("U0A", "already approved, so")
}

func TestDoubledRejectKeepsItsReason(t *testing.T) {
	t.Parallel()
	b := newButtonBench(t)
	ticket := b.ask()
	click := b.Click(b.Await(), "U0A", "Reject")
	b.Deliver(click.Payload)
	b.Submit(b.AwaitModal(click), "Too much <!channel>")
	b.want(ticket, approvals.Rejected, "Too much <!channel>")
	if m := b.Await("Rejected by", "Too much"); strings.Contains(strings.Join(m.Live, " "), "channel") {
		t.Errorf("the reason pings: %q", m.Live)
	}
}

func TestRejectionCountsWithoutItsForm(t *testing.T) {
	t.Parallel()
	b := newButtonBench(t)
	b.Break("views.open", fake.Fault{Status: 500})
	ticket := b.ask()
	b.Click(b.Await(), "U0A", "Reject")
	b.want(ticket, approvals.Rejected, "")
}

func TestClicksOutlastAnOutageAndRejectionsGoFirst(t *testing.T) {
	t.Parallel()
	b := newButtonBench(t)
	b.Break("users.info", fake.Fault{Status: 500})
	ticket := b.ask()
	m := b.Await()
	b.Click(m, "U0A", "Approve")
	b.Submit(b.AwaitModal(b.Click(m, "U0B", "Reject")), "no")
	testkit.Eventually(t, "a look-up has run out of tries", func() bool { return b.Calls("users.info") > 5 })
	b.Heal("users.info")
	b.want(ticket, approvals.Rejected, "no")
}

func TestLongArgumentsAreUpBeforeTheButtons(t *testing.T) {
	t.Parallel()
	b := newButtonBench(t)
	long := strings.Repeat("a", 20000) + "end"
	b.request.Args["note"] = long
	b.Break("files.completeUploadExternal", fake.Fault{Status: 500, Times: 1})
	ticket := b.ask()
	m := b.Await("amount: 4800", "in the thread", "must approve")
	replies := b.Replies(m)
	if len(replies) != 1 || !strings.Contains(replies[0].File.Content, long) || !strings.Contains(m.Shown, replies[0].File.Name) {
		t.Fatalf("the thread has %d replies, and the message shows %s", len(replies), m.Shown)
	}
	b.Click(m, "U0A", "Approve")
	b.want(ticket, approvals.Approved, "")

	b.Revoke("files:write")
	b.request.ID = "2"
	b.want(b.ask(), approvals.Unavailable, "add the scope files:write")
	b.Await("Closed")
}

func TestRoleHasItsOwnChannel(t *testing.T) {
	t.Parallel()
	b := newButtonBench(t)
	b.role.Channel = fake.OtherChannel
	b.ask()
	if m := b.Await(); m.Channel != fake.OtherChannel {
		t.Errorf("it was posted in %s", m.Channel)
	}
}

func TestManyRequestsGoInAThread(t *testing.T) {
	t.Parallel()
	b := newButtonBench(t)
	var tickets []*approvals.Ticket
	for i := range 13 {
		b.request.ID = fmt.Sprint(i)
		tickets = append(tickets, b.ask())
	}
	host := b.Await("many requests")
	testkit.Eventually(t, "eleven are in the channel and two in the thread", func() bool {
		return len(b.Messages()) == 11 && len(b.Replies(host)) == 2
	})
	for _, m := range append(b.Messages(), b.Replies(host)...) {
		b.Click(m, "U0A", "Approve")
	}
	for _, ticket := range tickets {
		b.want(ticket, approvals.Approved, "")
	}
}
