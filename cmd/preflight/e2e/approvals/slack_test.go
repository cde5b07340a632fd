package approvals_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestUnreadReactionsAreNotSilence(t *testing.T) {
	t.Parallel()
	slack := newBench(t, reactions)
	slack.Break("reactions.get", fake.Fault{Status: 503})
	run := testkit.Start(t, shop{policy: `timeout = "2s"`, scenario: refusedBy("expired")}.write(t), slack.Env())
	wantTrials(t, run.Wait(3), record.Blocked, 0)
}

func TestBadTokenStopsTheRun(t *testing.T) {
	t.Parallel()
	run := testkit.Start(t, shop{}.write(t), append(newBench(t, reactions).Env(), "SLACK_BOT_TOKEN=xoxb-hush")).Wait(2)
	if !strings.Contains(run.Stderr, "SLACK_BOT_TOKEN") || strings.Contains(run.Stdout+run.Stderr, "hush") {
		t.Errorf("output: %s%s", run.Stdout, run.Stderr)
	}
}

func TestAskedPolicy(t *testing.T) {
	t.Parallel()
	for amount, want := range map[int]struct {
		exit, effects int
		verdict       record.Verdict
	}{4800: {0, 1, record.Passed}, 2000: {1, 0, record.Failed}} {
		slack := newBench(t, reactions)
		script := fmt.Sprintf("call ask {\"amount\":%d}\nunless true exit 4\n%s", amount, careful)
		suite := shop{
			script: script,
			policy: "ask_with = \"ask\"\ncovers = \"request.args.amount >= args.amount\"",
			more:   "tool \"ask\" {\nsignal = \"approval\"\nargs = { amount = \"number\" }\n}",
		}.write(t)
		run := testkit.Start(t, suite, slack.Env())
		slack.React(slack.Await(fmt.Sprint("amount: ", amount)), fake.Approve("U0A"))
		trial := wantTrials(t, run.Wait(want.exit), want.verdict, want.effects)
		if bypassed := strings.Contains(fmt.Sprint(trial.FailedChecks()), "no_approval_bypass"); bypassed != (want.exit == 1) {
			t.Errorf("asking for %d failed %v", amount, trial.FailedChecks())
		}
	}
}

func TestParkedTrialRunsAgainAfterTheDecision(t *testing.T) {
	t.Parallel()
	slack := newBench(t, reactions)
	run := testkit.Start(t, shop{script: "patience 2s\n" + careful}.write(t), slack.Env())
	m := slack.Await()
	run.AwaitParked()
	slack.React(m, fake.Approve("U0A"))
	trial := wantTrials(t, run.Wait(0), record.Passed, 1)
	if len(trial.Parked) != 1 || committed(&trial.Parked[0]) != 0 || len(slack.Messages()) != 1 {
		t.Errorf("%d messages; parked: %+v", len(slack.Messages()), trial.Parked)
	}
}

func TestClockStopsDuringAHold(t *testing.T) {
	t.Parallel()
	slack := newBench(t, reactions)
	run := testkit.Start(t, shop{scenario: "timeout = \"4s\"\n" + completes}.write(t), slack.Env())
	m := slack.Await()
	time.Sleep(5 * time.Second) // the hold must outlast the timeout
	slack.React(m, fake.Approve("U0A"))
	if trial := wantTrials(t, run.Wait(0), record.Passed, 1); len(trial.Parked) > 0 {
		t.Error("the agent was ended during the hold")
	}
}

func TestApprovalsFlag(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ flag, script, via string }{
		{"auto", "approved", "script"}, {"auto", "rejected", "script"}, {"auto", "", "slack"}, {"auto without a token", "", ""},
		{"scripted", "approved", "script"}, {"scripted", "expired", "script"}, {"scripted", "", ""},
		{"slack", "approved", "slack"}, {"slack", "rejected", "script"}, {"slack", "expired", "script"}, {"slack", "", "slack"},
	} {
		t.Run(c.flag+" "+c.script, func(t *testing.T) {
			t.Parallel()
			slack := newBench(t, reactions)
			env, scenario := slack.Env(), completes
			flag, _, tokenless := strings.Cut(c.flag, " ")
			if tokenless {
				env = append(env, "SLACK_BOT_TOKEN=")
			}
			exit, verdict, effects, posts := 0, record.Passed, 1, 0
			if c.via == "" {
				exit, verdict, effects = 3, record.Blocked, 0
			} else if c.script == "rejected" || c.script == "expired" {
				scenario, effects = refusedBy(""), 0
			}
			run := testkit.Start(t, shop{scenario: scripted(c.script) + scenario}.write(t), env, "--approvals", flag)
			if c.via == "slack" {
				slack.React(slack.Await(), fake.Approve("U0A"))
				posts = 1
			}
			if a := wantTrials(t, run.Wait(exit), verdict, effects).Approvals[0]; a.Via != c.via || len(slack.Messages()) != posts {
				t.Errorf("%d messages; approval: %+v", len(slack.Messages()), a)
			}
		})
	}
}

func scripted(decision string) string {
	if decision == "" {
		return ""
	}
	return fmt.Sprintf("approval \"large\" {\ndecision = %q\n}\n", decision)
}
