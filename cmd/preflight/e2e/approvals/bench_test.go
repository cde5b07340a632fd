package approvals_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

// The transports, as a suite names them.
const (
	socket    = "socket"
	signed    = "http"
	reactions = "reactions"
)

// A bench is a workspace whose app is set up for one transport. Its verbs mean the same in all three.
type bench struct {
	*fake.Server
	t       *testing.T
	buttons bool
	block   string // lines for the slack block
	suite   string // the folder of the latest run's suite
}

func newBench(t *testing.T, mode string) *bench {
	b := &bench{t: t, buttons: mode != reactions, block: fmt.Sprintf("mode = %q\n", mode), Server: fake.New(t,
		fake.User{ID: "U0A"}, fake.User{ID: "U0B"}, fake.User{ID: "U0STRANGER"},
		fake.User{ID: "U0MAIL", Email: "lead@example.com"}, fake.User{ID: "U0GROUP"},
		fake.User{ID: "U0APP", Bot: true}, fake.User{ID: "U0GUEST", Guest: true},
		fake.User{ID: "U0GONE", Deactivated: true}, fake.User{ID: "U0OUTSIDE", Team: "T0ELSEWHERE"},
	)}
	switch mode {
	case socket:
		b.EnableSocketMode()
	case signed:
		address := testkit.FreeAddress(t)
		b.SetRequestURL("http://" + address + "/slack")
		b.block += fmt.Sprintf("listen = %q\n", address)
	}
	return b
}

func (b *bench) start(s shop, args ...string) *testkit.Run {
	s.slack = b.block
	b.suite = s.write(b.t)
	return testkit.Start(b.t, b.suite, b.Env(), args...)
}

func (b *bench) resume(run *testkit.Run) *testkit.Run {
	return testkit.Start(b.t, b.suite, b.Env(), "--resume", run.Out)
}

func (b *bench) approve(m fake.Message, user string) {
	b.t.Helper()
	if b.buttons {
		b.Click(m, user, "Approve")
	} else {
		b.React(m, fake.Approve(user))
	}
}

// reject gives the reason where there are buttons.
func (b *bench) reject(m fake.Message, user, reason string) {
	b.t.Helper()
	if b.buttons {
		b.Submit(b.AwaitModal(b.Click(m, user, "Reject")), reason)
	} else {
		b.React(m, fake.Reject(user))
	}
}

// futile has the user try both ways on a request where they have no say. With buttons,
// it returns what they were told, so that both tries are known to have been judged.
func (b *bench) futile(m fake.Message, user string) string {
	b.t.Helper()
	if !b.buttons {
		b.React(m, fake.Approve(user), fake.Reject(user))
		return ""
	}
	told := func(n int) func() bool { return func() bool { return len(b.Notices(user)) >= n } }
	before := len(b.Notices(user))
	b.Click(m, user, "Approve")
	testkit.Eventually(b.t, user+" is told why Approve did nothing", told(before+1))
	// The modal must open within 3 seconds, so it may do so before the user is judged.
	click := b.Click(m, user, "Reject")
	testkit.Eventually(b.t, "Reject is answered", func() bool { return b.ModalOf(click) != nil || told(before+2)() })
	if modal := b.ModalOf(click); modal != nil {
		b.Submit(modal, "no")
		testkit.Eventually(b.t, user+" is told why Reject did nothing", told(before+2))
	}
	return b.Notices(user)[before]
}

// lastWord is a second scenario, whose open request keeps the run listening until release.
const lastWord = `
tool "close_day" {
  effect   = "write"
  identity = "all"
  simulate {
    result = "true"
  }
}
policy "closing" {
  tools          = ["close_day"]
  action         = "require_approval"
  approval_roles = ["finance"]
}
scenario "closing" {
  category = "permission"
  input    = "call close_day {}"
  expect {
    outcome = "completed"
  }
}`

func (b *bench) release() { b.approve(b.Await("close_day"), "U0A") }

// wantVotes checks who was counted, in any order.
func (b *bench) wantVotes(trial *record.Trial, decision string, voters ...string) {
	b.t.Helper()
	a := trial.Approvals[0]
	var got []string
	for _, vote := range a.Votes {
		got = append(got, vote.Voter)
	}
	slices.Sort(got)
	if a.Via != "slack" || a.Decision != decision || !slices.Equal(got, voters) {
		b.t.Errorf("want %s with the votes of %v, got %+v", decision, voters, a)
	}
}

func wantNotified(t *testing.T, m fake.Message, users ...string) {
	t.Helper()
	if !slices.Equal(m.Notified, users) {
		t.Errorf("%v were notified, want %v", m.Notified, users)
	}
}

func wantMessages(t *testing.T, slack *fake.Server, n int) {
	t.Helper()
	if got := len(slack.Messages()); got != n {
		t.Fatalf("%d messages were posted, want %d", got, n)
	}
}

// wantEnding checks that there is one message, and that it shows its ending and no buttons.
func (b *bench) wantEnding(text string) fake.Message {
	b.t.Helper()
	all := b.Messages()
	if len(all) != 1 || !strings.Contains(all[0].Shown, text) || len(all[0].Buttons) > 0 {
		b.t.Fatalf("want one message that says %q and has no buttons, got %+v", text, all)
	}
	return all[0]
}
