package approvals_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func interruptPauses(t *testing.T, b *bench) {
	run := b.start(shop{})
	b.Await()
	run.Signal(os.Interrupt).Wait(130)
	b.wantEnding("Paused")

	run = b.resume(run)
	b.approve(b.Await("Approval needed"), "U0A")
	wantTrials(t, run.Wait(0), record.Passed, 1)
	b.wantEnding("Approved by")
}

func killAndResume(t *testing.T, b *bench) {
	run := b.start(shop{policy: "quorum = 2"})
	b.approve(b.Await(), "U0A")
	m := b.Await("1 of 2")
	run.Signal(os.Kill).Wait(-1)
	// With the reaction gone, only the run's folder knows of the vote.
	b.Unreact(m, fake.Approve("U0A"))

	run = b.resume(run)
	testkit.Eventually(t, "the resumed run has taken up the message", func() bool { return b.Messages()[0].Updates > m.Updates })
	b.approve(m, "U0B")
	b.wantVotes(wantTrials(t, run.Wait(0), record.Passed, 1), "approved", "U0A", "U0B")
	b.wantEnding("Approved by <@U0A>, <@U0B>")
}

func faultsAreSurvived(t *testing.T, b *bench) {
	throttled := fake.Fault{Status: 429, RetryAfter: 2, Times: 1}
	for method, fault := range map[string]fake.Fault{
		"auth.test":             {Status: 502, Times: 1},
		"apps.connections.open": {Status: 503, Times: 1},
		"chat.postMessage":      throttled,
		"reactions.get":         throttled,
		"users.info":            {Status: 500, Times: 2},
		"chat.update":           throttled,
	} {
		b.Break(method, fault)
	}
	run := b.start(shop{})
	b.approve(b.Await(), "U0A")
	b.wantVotes(wantTrials(t, run.Wait(0), record.Passed, 1), "approved", "U0A")
	b.wantEnding("Approved by")
}

func slackDownBlocks(t *testing.T, b *bench) {
	b.Break(fake.AnyMethod, fake.Fault{Status: 503})
	// Silence would pass this scenario, and an outage must not be taken for it.
	wantTrials(t, b.start(shop{policy: soon, scenario: refusedBy("expired")}).Wait(3), record.Blocked, 0)
}

func manyTrialsAskOnce(t *testing.T, b *bench) {
	run := b.start(shop{}, "--trials", "200", "--parallel", "2")
	b.approve(b.Await(), "U0A")
	wantTrials(t, run.Wait(0), record.Passed, 1)
	if trials, posts := len(run.Trials()), b.Calls("chat.postMessage"); trials != 200 || posts != 1 {
		t.Errorf("%d trials posted %d messages", trials, posts)
	}
}

var orderShown = regexp.MustCompile(`order: "o-(\d+)"`)

// requests returns the messages that ask about an order, in threads too, oldest first.
func (b *bench) requests() []fake.Message {
	all := b.Messages()
	for _, parent := range all {
		all = append(all, b.Replies(parent)...)
	}
	slices.SortFunc(all, func(x, y fake.Message) int { return strings.Compare(x.TS, y.TS) })
	return slices.DeleteFunc(all, func(m fake.Message) bool { return !orderShown.MatchString(m.Shown) })
}
