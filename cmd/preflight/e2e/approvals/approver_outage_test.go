package approvals_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/preflight/preflight/approvals"
	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
)

func TestBriefFaultsAreSurvivedWithOnePost(t *testing.T) {
	t.Parallel()
	throttled := fake.Fault{Status: 429, RetryAfter: 2}
	for _, c := range []struct {
		method string
		fault  fake.Fault
	}{
		{"auth.test", fake.Fault{Status: 502}},
		{"chat.postMessage", throttled},
		{"chat.postMessage", fake.Fault{Status: 500}},
		{"chat.postMessage", fake.Fault{Status: 503, AfterEffect: true}},
		{"chat.postMessage", fake.Fault{Body: `{"ok":false,"error":"internal_error"}`, AfterEffect: true}},
		{"chat.postMessage", fake.Fault{Body: `{"ok":false}`}},
		{"reactions.get", throttled},
		{"reactions.get", fake.Fault{Status: 500}},
		{"reactions.get", fake.Fault{Body: `{"ok":true,"type":"message"}`}},
		{"users.info", fake.Fault{Body: `{"ok":true}`}},
		{"chat.update", fake.Fault{Status: 500}},
	} {
		t.Run(c.method, func(t *testing.T) {
			t.Parallel()
			b := newApproverBench(t)
			c.fault.Times = 1
			b.Break(c.method, c.fault)
			ticket := b.ask()
			b.React(b.Await(), fake.Approve("U0A"))
			b.want(ticket, approvals.Approved, "")
			b.Await("Approved by")
			wantMessages(t, b.Server, 1)
		})
	}
}

func TestUnsurePostWithoutHistory(t *testing.T) {
	t.Parallel()
	b := newApproverBench(t)
	b.Revoke("channels:history")
	b.Break("chat.postMessage", fake.Fault{Status: 500, Times: 1, AfterEffect: true})
	b.want(b.ask(), approvals.Unavailable, "add the scope channels:history")

	// A 503 says that the call was not taken.
	b.Break("chat.postMessage", fake.Fault{Status: 503, Times: 1})
	b.request.ID, b.request.Tool = "2", "second"
	b.ask()
	b.Await("second")
	wantMessages(t, b.Server, 2)
}

func TestOutageAtTheStart(t *testing.T) {
	t.Parallel()
	b := newApproverBench(t)
	b.Break("auth.test", fake.Fault{Status: 503})
	b.want(b.ask(), approvals.Unavailable, "503")
	b.wantWarning("are blocked")

	b.Heal("auth.test")
	b.request.ID = "2"
	ticket := b.ask()
	b.React(b.Await(), fake.Approve("U0A"))
	b.want(ticket, approvals.Approved, "")
}

func TestOutageIsNotSilence(t *testing.T) {
	t.Parallel()
	b := newApproverBench(t)
	b.request.Policy.Timeout = 3 * time.Second
	b.Break("reactions.get", fake.Fault{Status: 500})
	b.want(b.ask(), approvals.Unavailable, "could not be heard")
	b.Await("Closed")
}

func TestUnreadableVotesEndTheRequest(t *testing.T) {
	t.Parallel()
	for _, scope := range []string{"reactions:read", "users:read"} {
		b := newApproverBench(t)
		b.start()
		b.Revoke(scope)
		ticket := b.ask()
		b.React(b.Await(), fake.Approve("U0A"))
		b.want(ticket, approvals.Unavailable, "add the scope "+scope)
		b.Await("Closed")
	}
	b := newApproverBench(t)
	ticket := b.ask()
	b.Delete(b.Await())
	b.want(ticket, approvals.Unavailable, "was deleted")
}

func TestRequestsShareLookUpsAndNotVotes(t *testing.T) {
	t.Parallel()
	b := newApproverBench(t)
	b.AddGroup(fake.Group{ID: "S0ONE", Users: []string{"U0A"}})
	b.role.SlackUsers, b.role.SlackGroups = nil, []string{"S0ONE"}
	var tickets []*approvals.Ticket
	for i := range 4 {
		b.request.ID, b.request.Tool = fmt.Sprint(i), fmt.Sprint("tool_", i)
		tickets = append(tickets, b.ask())
	}
	for i, ticket := range tickets {
		vote, want := fake.Approve("U0A"), approvals.Approved
		if i%2 == 1 {
			vote, want = fake.Reject("U0A"), approvals.Rejected
		}
		b.React(b.Await(ticket.Tool), vote)
		b.want(ticket, want, "")
	}
	if groups, users := b.Calls("usergroups.users.list"), b.Calls("users.info"); groups != 1 || users != 1 {
		t.Errorf("%d group and %d user look-ups", groups, users)
	}
}
