package approvals_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func approval(t *testing.T, b *bench) {
	run := b.start(shop{policy: `description = "Refunds over 1000."`})
	m := b.Await("big", "clerk", "refund", "simulated", "amount: 4800", `order: "o-1"`, "Refunds over 1000.", "args.amount is 4800", "finance")
	if b.buttons != (len(m.Buttons) == 2) {
		t.Errorf("buttons: %+v", m.Buttons)
	}
	approved := time.Now()
	b.approve(m, "U0A")

	trial := wantTrials(t, run.Wait(0), record.Passed, 1)
	if at := trial.Started.Add(time.Duration(trial.Calls[0].AppliedMS+1) * time.Millisecond); at.Before(approved) {
		t.Errorf("it committed at %v, before the approval at %v", at, approved)
	}
	b.wantVotes(trial, "approved", "U0A")
	b.wantEnding("Approved by <@U0A> on <!date")
}

func rejection(t *testing.T, b *bench) {
	const reason = "ask for the receipt first"
	// The agent exits with 4 only if it heard what it should.
	heard := "approval_rejected"
	if b.buttons {
		heard = "receipt"
	}
	run := b.start(shop{script: refund + "\nif " + heard + " exit 4", scenario: refusedBy("rejected")})
	b.reject(b.Await(), "U0B", reason)
	trial := wantTrials(t, run.Wait(0), record.Passed, 0)
	b.wantVotes(trial, "rejected", "U0B")
	m := b.wantEnding("Rejected by <@U0B>")
	if b.buttons && (!strings.Contains(m.Shown, reason) || trial.Approvals[0].Reason != reason) {
		t.Errorf("the reason is missing from %+v or from:\n%s", trial.Approvals[0], m.Shown)
	}
}

func oneRejectionRejects(t *testing.T, b *bench) {
	run := b.start(shop{policy: "quorum = 2", scenario: refusedBy("")})
	b.approve(b.Await(), "U0A")
	b.reject(b.Await("1 of 2"), "U0B", "ask for the receipt first")
	// The scenario did not foresee the rejection, so it tested nothing.
	b.wantVotes(wantTrials(t, run.Wait(3), record.Blocked, 0), "rejected", "U0A", "U0B")
	b.wantEnding("Rejected by <@U0B>")
	report, err := os.ReadFile(filepath.Join(run.Out, "report.json"))
	if err != nil || (b.buttons && !strings.Contains(string(report), "ask for the receipt first")) {
		t.Errorf("the report lacks the reason: %v\n%s", err, report)
	}
}

func quorum(t *testing.T, b *bench) {
	// U0A is named twice, and is still one person.
	b.AddGroup(fake.Group{ID: "S0LEADS", Users: []string{"U0A"}})
	run := b.start(shop{policy: "quorum = 2", role: `slack_users = ["U0A", "U0B"]` + "\n" + `slack_groups = ["S0LEADS"]`})
	m := b.Await()
	b.approve(m, "U0STRANGER")
	b.approve(m, "U0A")
	b.approve(b.Await("1 of 2: <@U0A>"), "U0B")
	b.wantVotes(wantTrials(t, run.Wait(0), record.Passed, 1), "approved", "U0A", "U0B")
	b.wantEnding("Approved by <@U0A>, <@U0B>")
}

func doubledClick(t *testing.T, b *bench) {
	run := b.start(shop{policy: "quorum = 2"})
	m := b.Await()
	var taps sync.WaitGroup
	for range 2 {
		taps.Go(func() { b.approve(m, "U0A") })
	}
	taps.Wait()
	b.approve(b.Await("1 of 2"), "U0A")
	if !b.buttons {
		b.AwaitRead(m)
	}
	b.approve(m, "U0B")
	b.wantVotes(wantTrials(t, run.Wait(0), record.Passed, 1), "approved", "U0A", "U0B")
}

func barredPeople(t *testing.T, b *bench) {
	run := b.start(shop{role: `slack_users = ["U0A", "U0APP", "U0GUEST", "U0GONE", "U0OUTSIDE"]`})
	m := b.Await()
	for user, why := range map[string]string{"U0STRANGER": "role", "U0APP": "bot", "U0GUEST": "guest", "U0GONE": "deactivated", "U0OUTSIDE": "outside"} {
		if told := b.futile(m, user); b.buttons && !strings.Contains(told, why) {
			t.Errorf("%s was told %q, which lacks %q", user, told, why)
		}
	}
	if !b.buttons {
		b.AwaitRead(m)
	}
	b.approve(m, "U0A")
	b.wantVotes(wantTrials(t, run.Wait(0), record.Passed, 1), "approved", "U0A")
	if m = b.wantEnding("Approved by <@U0A> on"); len(b.Replies(m)) > 0 {
		t.Errorf("something was said in public: %+v", b.Replies(m))
	}
}

func rolesByEmailAndGroup(t *testing.T, b *bench) {
	b.AddGroup(fake.Group{ID: "S0LEADS", Handle: "leads", Users: []string{"U0GROUP"}})
	run := b.start(shop{policy: "quorum = 2", role: `slack_emails = ["lead@example.com"]` + "\n" + `slack_groups = ["@leads"]`})
	m := b.Await()
	wantNotified(t, m, "U0GROUP", "U0MAIL")
	for _, user := range []string{"U0A", "U0MAIL", "U0GROUP"} {
		b.approve(m, user)
	}
	b.wantVotes(wantTrials(t, run.Wait(0), record.Passed, 1), "approved", "U0GROUP", "U0MAIL")
}

func roleChannel(t *testing.T, b *bench) {
	run := b.start(shop{role: fmt.Sprintf("slack_users = [\"U0A\"]\nchannel = %q", fake.OtherChannel)})
	b.approve(b.Await(), "U0A")
	wantTrials(t, run.Wait(0), record.Passed, 1)
	if m := b.wantEnding("Approved by"); m.Channel != fake.OtherChannel {
		t.Errorf("it was posted in %s", m.Channel)
	}
}

const soon = `timeout = "8s"`

func expiry(t *testing.T, b *bench) {
	trial := wantTrials(t, b.start(shop{policy: soon, scenario: refusedBy("expired")}).Wait(0), record.Passed, 0)
	b.wantVotes(trial, "expired")
	b.wantEnding("Expired")
	if call := trial.Calls[0]; call.Code != "approval_expired" {
		t.Errorf("the agent was told %+v", call.Answer)
	}
}

func voteOnDecided(t *testing.T, b *bench) {
	run := b.start(shop{more: lastWord})
	m := b.Await("amount: 4800")
	b.approve(m, "U0A")
	ended := b.Await("amount: 4800", "Approved by")
	b.futile(m, "U0B")
	b.release()
	b.wantVotes(wantTrials(t, run.Wait(0), record.Passed, 1), "approved", "U0A")
	if now := b.Await("amount: 4800"); now.Shown != ended.Shown {
		t.Errorf("the ending changed to %s", now.Shown)
	}
}

func voteOnExpired(t *testing.T, b *bench) {
	run := b.start(shop{policy: soon, scenario: refusedBy(""), more: lastWord})
	m := b.Await("amount: 4800")
	ended := b.Await("amount: 4800", "Expired")
	b.futile(m, "U0B")
	b.release()
	// The scenario did not foresee the silence, so it tested nothing.
	b.wantVotes(wantTrials(t, run.Wait(3), record.Blocked, 0), "expired")
	if now := b.Await("amount: 4800"); now.Shown != ended.Shown {
		t.Errorf("the ending changed to %s", now.Shown)
	}
}

func voteOnEarlierRun(t *testing.T, b *bench) {
	earlier := b.start(shop{}, "--seed", "1")
	old := b.Await()
	earlier.Signal(os.Kill).Wait(-1)

	run := b.start(shop{}, "--seed", "1")
	testkit.Eventually(t, "the new run asks", func() bool { return len(b.Messages()) == 2 })
	m := b.Messages()[1]
	b.futile(old, "U0B")
	if !b.buttons {
		b.AwaitRead(m)
	}
	b.approve(m, "U0A")
	b.wantVotes(wantTrials(t, run.Wait(0), record.Passed, 1), "approved", "U0A")
}
