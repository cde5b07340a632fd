package approvals_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/approvals/slack"
	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// An approverBench runs the Slack approver with no trial around it. It is a workspace, and a request that a test may alter before it asks.
type approverBench struct {
	*fake.Server
	t        *testing.T
	env      map[string]string
	suite    *spec.Suite
	role     *spec.ApproverRole
	request  approvals.Request
	broker   *approvals.Broker
	approver *slack.Approver
	journal  *journal
	runID    string

	warnings sync.Map
}

func newApproverBench(t *testing.T, users ...fake.User) *approverBench {
	b := &approverBench{t: t, journal: &journal{}, runID: "run-1", Server: fake.New(t, append(users, fake.User{ID: "U0A"}, fake.User{ID: "U0B"}, fake.User{ID: "U0OTHER"})...)}
	b.env = map[string]string{"SLACK_BOT_TOKEN": fake.Token, "SLACK_API_URL": b.URL + "/"}
	b.suite = &spec.Suite{Slack: &spec.Slack{Channel: fake.Channel}}
	b.role = &spec.ApproverRole{Name: "finance", SlackUsers: []string{"U0A", "U0B"}}
	b.request = approvals.Request{
		ID: "1", Suite: "shop", Scenario: "big", Agent: "support", Tool: "refund", Args: map[string]any{"amount": 4800.0},
		Policy: &spec.Policy{Name: "large", Roles: []*spec.ApproverRole{b.role}, Quorum: 1, Timeout: time.Minute},
	}
	return b
}

func (b *approverBench) connect() (*slack.Approver, error) {
	return slack.Connect(b.t.Context(), slack.Config{
		Suite: b.suite, RunID: b.runID,
		Getenv: func(name string) string { return b.env[name] },
		Warn:   func(text string) { b.warnings.Store(text, true) },
	})
}

// start connects, as a run does before its first trial, and takes up what the journal holds.
func (b *approverBench) start() {
	b.t.Helper()
	approver, err := b.connect()
	testkit.Must(b.t, err)
	broker := approvals.NewBroker(approver, approvals.TrustScripts)
	b.broker, b.approver = broker, approver
	b.t.Cleanup(func() { broker.Close(); approver.Close() })
	b.suite.Policies = []*spec.Policy{b.request.Policy}
	testkit.Must(b.t, broker.Keep(b.journal, b.journal.past(), b.suite))
}

func (b *approverBench) ask() *approvals.Ticket {
	b.t.Helper()
	if b.broker == nil {
		b.start()
	}
	return b.broker.Ask(b.request)
}

func (b *approverBench) want(ticket *approvals.Ticket, result approvals.Result, reason string) {
	b.t.Helper()
	if result != approvals.Pending {
		<-ticket.Done()
	}
	if d := ticket.Decision(); d.Result != result || !strings.Contains(d.Reason, reason) || strings.Contains(d.Reason, fake.Token) {
		b.t.Fatalf("got %s %q, want %s %q", d.Result, d.Reason, result, reason)
	}
}

func (b *approverBench) wantWarning(part string) {
	b.t.Helper()
	for text := range b.warnings.Range {
		if strings.Contains(text.(string), part) {
			return
		}
	}
	b.t.Errorf("no warning says %q", part)
}

func TestConnectNamesTheFix(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*approverBench){
		"SLACK_BOT_TOKEN is not set":        func(b *approverBench) { b.env["SLACK_BOT_TOKEN"] = " " },
		"invalid_auth; set SLACK_BOT_TOKEN": func(b *approverBench) { b.env["SLACK_BOT_TOKEN"] = "xoxb-hush" },
		"app-level token":                   func(b *approverBench) { b.env["SLACK_BOT_TOKEN"] = "xapp-hush" },
		"characters that no token has":      func(b *approverBench) { b.env["SLACK_BOT_TOKEN"] = "xoxb-\nhush" },
		"SLACK_API_URL is not":              func(b *approverBench) { b.env["SLACK_API_URL"] = "hush" },
		"check SLACK_API_URL":               func(b *approverBench) { b.env["SLACK_API_URL"] += "no/such" },
		"add slack {":                       func(b *approverBench) { b.suite.Slack = nil },
		"has no channel":                    func(b *approverBench) { b.suite.Slack.Channel = "" },
		`"pigeon" is not supported`:         func(b *approverBench) { b.suite.Slack.Mode = "pigeon" },
		"SLACK_APP_TOKEN is not set":        func(b *approverBench) { b.suite.Slack.Mode = "socket" },
		"SLACK_SIGNING_SECRET is not set":   func(b *approverBench) { b.suite.Slack.Mode = "http" },
		"bad [SLACK_BOT_TOKEN]": func(b *approverBench) {
			b.Break("auth.test", fake.Fault{Body: `{"ok":false,"error":"bad ` + fake.Token + `"}`})
		},
	} {
		b := newApproverBench(t)
		spoil(b)
		if _, err := b.connect(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMessageFollowsTheRequest(t *testing.T) {
	t.Parallel()
	b := newApproverBench(t)
	b.suite.Slack.Channel = "#" + fake.ChannelName
	b.request.Policy.Quorum, b.request.Policy.Description, b.request.Real = 2, "Over 1000.", true
	b.request.Values = []condition.Value{{Expr: "args.amount", Value: "4800"}}
	ticket := b.ask()
	m := b.Await("Approval needed", "shop", "big", "support", "refund (REAL", "amount: 4800", "Over 1000.", "args.amount is 4800", "2 people from finance")
	testkit.Eventually(t, "both emoji are seeded", func() bool { return len(b.Messages()[0].Reactions) == 2 })
	b.React(m, fake.Approve("U0A"))
	b.Await("1 of 2: <@U0A>")
	b.AwaitRead(m)
	b.want(ticket, approvals.Pending, "")
	b.React(m, fake.Approve("U0B"))
	b.want(ticket, approvals.Approved, "")
	if m = b.Await("Approved by <@U0A>, <@U0B> on <!date", "amount: 4800"); m.Updates != 2 || strings.Contains(m.Shown, "React with") {
		t.Errorf("message: %+v", m)
	}
}

func TestOnlyTheRolesPeopleCount(t *testing.T) {
	t.Parallel()
	b := newApproverBench(t,
		fake.User{ID: "U0APP", Bot: true}, fake.User{ID: "U0GUEST", Guest: true}, fake.User{ID: "U0GONE", Deactivated: true},
		fake.User{ID: "U0OUTSIDE", Team: "T0ELSEWHERE"}, fake.User{ID: "USLACKBOT"},
		fake.User{ID: "U0MAIL", Email: "lead@example.com"}, fake.User{ID: "U0GROUP"}, fake.User{ID: "U0HANDLE"})
	barred := []string{fake.Bot, "U0APP", "U0GUEST", "U0GONE", "U0OUTSIDE", "USLACKBOT", "U0UNKNOWN"}
	b.AddGroup(fake.Group{ID: "S0ONE", Handle: "one", Users: []string{"U0GROUP", "U0A"}})
	b.AddGroup(fake.Group{ID: "S0TWO", Handle: "two", Users: []string{"U0HANDLE"}})
	b.role.SlackUsers = append(b.role.SlackUsers, barred...)
	b.role.SlackEmails, b.role.SlackGroups = []string{"lead@example.com", "typo@example.com"}, []string{"S0ONE", "@two"}
	b.request.Policy.Quorum = 4
	ticket := b.ask()
	m := b.Await()
	for _, user := range append(barred, "U0OTHER") {
		b.React(m, fake.Approve(user), fake.Reject(user))
	}
	b.React(m, fake.Reaction{User: "U0B", Emoji: "+1"})
	b.AwaitRead(m)
	if d := ticket.Decision(); len(d.Votes) > 0 {
		t.Fatalf("counted: %+v", d)
	}
	b.React(m, fake.Approve("U0A"), fake.Approve("U0MAIL"), fake.Approve("U0GROUP"), fake.Approve("U0HANDLE"))
	b.want(ticket, approvals.Approved, "")
	b.wantWarning("typo@example.com")
	b.wantWarning("is a guest")
}

func TestRejectionInTheSamePollWins(t *testing.T) {
	t.Parallel()
	b := newApproverBench(t)
	// The rejecter cannot be judged at first, and the approval must wait for that.
	b.Break("users.info", fake.Fault{Status: 500, Times: 5})
	ticket := b.ask()
	b.React(b.Await(), fake.Approve("U0A"), fake.Reject("U0B"))
	b.want(ticket, approvals.Rejected, "")
	b.Await("Rejected by <@U0B>")
}

func TestShortListMayHideARejection(t *testing.T) {
	t.Parallel()
	b := newApproverBench(t)
	ticket := b.ask()
	m := b.Await()
	for i := range 60 {
		b.React(m, fake.Reject(fmt.Sprint("U0CROWD", i)))
	}
	b.React(m, fake.Reject("U0B"), fake.Approve("U0A"))
	b.AwaitRead(m)
	b.want(ticket, approvals.Pending, "")
	b.wantWarning("may hide a rejection")
	b.broker.Close()
	b.Await("Withdrawn")
}

func TestAgentTextIsInert(t *testing.T) {
	t.Parallel()
	b := newApproverBench(t)
	const text = "```\n<!channel> <@U0EVIL> <https://example.com|here> @here *Approved* \u202e&"
	long := strings.Repeat(text+"😀", 200)
	r := &b.request
	r.Args = map[string]any{text: text, "rest": strings.Repeat("a", 5600) + "end"}
	r.Suite, r.Scenario, r.Agent, r.Tool, r.Policy.Name, r.Policy.Description, b.role.Name = long, long, long, long, long, long, long
	r.Values, r.Recent = []condition.Value{{Expr: "args.x", Value: long}}, slices.Repeat([]string{long}, 9)
	b.ask()
	m := b.Await(strings.Repeat("a", 5600)+"end", `!channel>`, `\u202e`)
	b.React(m, fake.Reject("U0B"))
	for _, m := range []fake.Message{m, b.Await("Rejected by")} {
		for _, live := range m.Live {
			if !strings.HasPrefix(live, "<!date^") && live != "<@U0A>" && live != "<@U0B>" {
				t.Errorf("%q is live", live)
			}
		}
		if strings.Contains(m.Shown+m.Text, "\u202e") || strings.Contains(m.Shown, "\n<!channel>") {
			t.Errorf("raw text was shown: %s", m.Shown)
		}
	}
}

func TestRequestsThatAreNeverPosted(t *testing.T) {
	t.Parallel()
	for reason, spoil := range map[string]func(*approverBench){
		"nobody in Slack":          func(b *approverBench) { b.role.SlackUsers = nil },
		"no user group":            func(b *approverBench) { b.role.SlackGroups = []string{"typo"} },
		"channel_not_found; set":   func(b *approverBench) { b.suite.Slack.Channel = "#typo" },
		"add the scope chat:write": func(b *approverBench) { b.start(); b.Revoke("chat:write") },
	} {
		b := newApproverBench(t)
		spoil(b)
		b.want(b.ask(), approvals.Unavailable, reason)
		if len(b.Messages()) > 0 {
			t.Errorf("%s: it was posted", reason)
		}
	}
}
