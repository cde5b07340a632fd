package approvals_test

import (
	"fmt"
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

// This takes a minute at Slack's pace, so its runs begin before the parallel tests and overlap them.
func TestFiftyRequestsUnderRateLimits(t *testing.T) {
	const requests = 50
	// Orders that end in 7 are rejected, so a vote that reached the wrong request would show.
	rejected := func(text string) bool { return strings.HasSuffix(orderShown.FindStringSubmatch(text)[1], "7") }
	var script strings.Builder
	for i := range requests {
		fmt.Fprintf(&script, "& call refund {\"order\":\"o-%d\",\"amount\":4800}\n", i)
	}
	benches, runs := map[string]*bench{}, map[string]*testkit.Run{}
	for _, mode := range transports {
		b := newBench(t, mode)
		b.Break("chat.postMessage", fake.Fault{Status: 429, RetryAfter: 1, Times: 2})
		b.Break("chat.update", fake.Fault{Status: 429, RetryAfter: 2, Times: 2})
		if !b.buttons {
			b.ReactOnPost(func(m fake.Message) []fake.Reaction {
				if !orderShown.MatchString(m.Shown) {
					return nil
				} else if rejected(m.Shown) {
					return []fake.Reaction{fake.Reject("U0B")}
				}
				return []fake.Reaction{fake.Approve("U0A")}
			})
		}
		benches[mode], runs[mode] = b, b.start(shop{script: script.String() + "wait\nexit 4", scenario: "expect {\noutcome = \"aborted\"\neffects = { refund = 45 }\n}"})
	}
	t.Parallel()
	for i := range requests {
		for _, b := range []*bench{benches[socket], benches[signed]} {
			testkit.Eventually(t, fmt.Sprint("request ", i+1, " is posted"), func() bool { return len(b.requests()) > i })
			if m := b.requests()[i]; rejected(m.Shown) {
				b.reject(m, "U0B", "no")
			} else {
				b.approve(m, "U0A")
			}
		}
	}
	for mode, b := range benches {
		// The scenario did not foresee the rejections, which blocks it.
		trial := wantTrials(t, runs[mode].Wait(3), record.Blocked, 45)
		for _, call := range trial.Calls {
			if order := fmt.Sprint(call.Args["order"]); call.Committed == strings.HasSuffix(order, "7") {
				t.Errorf("%s: %s was answered %+v", mode, order, call.Answer)
			}
		}
		if n := len(b.Messages()); n > 15 {
			t.Errorf("%s: the channel was flooded with %d messages", mode, n)
		}
		ended := map[string]bool{}
		for _, m := range b.requests() {
			if ending := map[bool]string{true: "Rejected by", false: "Approved by"}[rejected(m.Shown)]; strings.Contains(m.Shown, ending) {
				ended[orderShown.FindString(m.Shown)] = true
			}
		}
		if len(b.requests()) != requests || len(ended) != requests || len(trial.Approvals) != requests {
			t.Errorf("%s: %d messages, %d showing their decision, %d approvals", mode, len(b.requests()), len(ended), len(trial.Approvals))
		}
	}
}
