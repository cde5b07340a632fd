//go:build integration

package approvals_test

import (
	"fmt"
	"strings"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

// This takes a minute at Slack's pace, so its runs begin before the parallel tests and overlap them.
func TestIntegrationFiftyRequestsUnderRateLimits(t *testing.T) {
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
