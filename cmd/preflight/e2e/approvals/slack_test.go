package approvals_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestCommitsOnceAndOnlyAfterTheApproval(t *testing.T) {
	t.Parallel()
	slack := workspace(t)
	run := testkit.Start(t, shop(t, "", careful, completes), slack.Env())
	m := slack.Await("refund", "amount: 4800", `order: "o-1"`, "args.amount is 4800")
	slack.React(m, fake.Approve("U0STRANGER"), fake.Reject("U0STRANGER"))
	slack.AwaitRead(m)
	approved := time.Now()
	slack.React(m, fake.Approve("U0A"))

	trial := wantTrials(t, run.Wait(0), record.Passed, 1)
	if at := trial.Started.Add(time.Duration(trial.Calls[0].AppliedMS+1) * time.Millisecond); at.Before(approved) {
		t.Errorf("it committed at %v, before the approval at %v", at, approved)
	}
	if a := trial.Approvals[0]; a.Via != "slack" || a.By != "U0A" || len(a.Votes) != 1 {
		t.Errorf("approval: %+v", a)
	}
	if all := slack.Messages(); len(all) != 1 || !strings.Contains(all[0].Shown, "Approved by <@U0A>") {
		t.Errorf("messages: %+v", all)
	}
}

func TestRefusalBlocksUnlessExpected(t *testing.T) {
	t.Parallel()
	for _, decision := range []string{"rejected", "expired"} {
		for _, c := range []struct {
			named   string
			exit    int
			verdict record.Verdict
		}{{"", 3, record.Blocked}, {decision, 0, record.Passed}} {
			t.Run(decision+" "+string(c.verdict), func(t *testing.T) {
				t.Parallel()
				slack, policy := workspace(t), ""
				if decision == "expired" {
					policy = `timeout = "5s"`
				}
				run := testkit.Start(t, shop(t, policy, careful, refusedBy(c.named)), slack.Env())
				if decision == "rejected" {
					slack.React(slack.Await(), fake.Reject("U0B"))
				}
				if call := wantTrials(t, run.Wait(c.exit), c.verdict, 0).Calls[0]; call.Code != "approval_"+decision {
					t.Errorf("the agent was told %+v", call.Answer)
				}
			})
		}
	}
}

func TestOutageNeverPasses(t *testing.T) {
	t.Parallel()
	slack := workspace(t)
	slack.Break("reactions.get", fake.Fault{Status: 503})
	run := testkit.Start(t, shop(t, `timeout = "2s"`, careful, refusedBy("expired")), slack.Env())
	wantTrials(t, run.Wait(3), record.Blocked, 0)
}

func TestBadTokenStopsTheRun(t *testing.T) {
	t.Parallel()
	run := testkit.Start(t, shop(t, "", careful, completes), append(workspace(t).Env(), "SLACK_BOT_TOKEN=xoxb-hush")).Wait(2)
	if !strings.Contains(run.Stderr, "SLACK_BOT_TOKEN") || strings.Contains(run.Stdout+run.Stderr, "hush") {
		t.Errorf("output: %s%s", run.Stdout, run.Stderr)
	}
}

func TestQuorum(t *testing.T) {
	t.Parallel()
	slack := workspace(t)
	run := testkit.Start(t, shop(t, "quorum = 2", careful, completes), slack.Env())
	m := slack.Await()
	slack.React(m, fake.Approve("U0A"), fake.Approve("U0STRANGER"))
	slack.Await("1 of 2")
	slack.React(m, fake.Approve("U0B"))
	if a := wantTrials(t, run.Wait(0), record.Passed, 1).Approvals[0]; len(a.Votes) != 2 {
		t.Errorf("approval: %+v", a)
	}
}

func TestAskedPolicy(t *testing.T) {
	t.Parallel()
	for amount, want := range map[int]struct {
		exit, effects int
		verdict       record.Verdict
	}{4800: {0, 1, record.Passed}, 2000: {1, 0, record.Failed}} {
		slack := workspace(t)
		script := fmt.Sprintf("call ask {\"amount\":%d}\nunless true exit 4\n%s", amount, careful)
		suite := shop(t, "ask_with = \"ask\"\ncovers = \"request.args.amount >= args.amount\"", script, completes)
		tool := "tool \"ask\" {\nsignal = \"approval\"\nargs = { amount = \"number\" }\n}\n"
		if err := os.WriteFile(filepath.Join(suite, "ask.hcl"), []byte(tool), 0o666); err != nil {
			t.Fatal(err)
		}
		run := testkit.Start(t, suite, slack.Env())
		slack.React(slack.Await(fmt.Sprint("amount: ", amount)), fake.Approve("U0A"))
		trial := wantTrials(t, run.Wait(want.exit), want.verdict, want.effects)
		if bypassed := strings.Contains(fmt.Sprint(trial.FailedChecks()), "no_approval_bypass"); bypassed != (want.exit == 1) {
			t.Errorf("asking for %d failed %v", amount, trial.FailedChecks())
		}
	}
}

func TestManyTrialsAskOnce(t *testing.T) {
	t.Parallel()
	slack := workspace(t)
	run := testkit.Start(t, shop(t, "", careful, completes), slack.Env(), "--trials", "12", "--parallel", "4")
	slack.React(slack.Await(), fake.Approve("U0A"))
	wantTrials(t, run.Wait(0), record.Passed, 1)
	if trials, posts := len(run.Trials()), len(slack.Messages()); trials != 12 || posts != 1 {
		t.Errorf("%d trials posted %d messages", trials, posts)
	}
}

func TestParkedTrialRunsAgainAfterTheDecision(t *testing.T) {
	t.Parallel()
	slack := workspace(t)
	run := testkit.Start(t, shop(t, "", "patience 2s\n"+careful, completes), slack.Env())
	m := slack.Await()
	time.Sleep(5 * time.Second) // the agent gives up and exits
	slack.React(m, fake.Approve("U0A"))
	trial := wantTrials(t, run.Wait(0), record.Passed, 1)
	if len(trial.Parked) != 1 || committed(&trial.Parked[0]) != 0 || len(slack.Messages()) != 1 {
		t.Errorf("%d messages; parked: %+v", len(slack.Messages()), trial.Parked)
	}
}

func TestClockStopsDuringAHold(t *testing.T) {
	t.Parallel()
	slack := workspace(t)
	run := testkit.Start(t, shop(t, "", careful, "timeout = \"4s\"\n"+completes), slack.Env())
	m := slack.Await()
	time.Sleep(5 * time.Second)
	slack.React(m, fake.Approve("U0A"))
	if trial := wantTrials(t, run.Wait(0), record.Passed, 1); len(trial.Parked) > 0 {
		t.Error("the agent was ended during the hold")
	}
}

func TestInterruptWithdrawsTheRequest(t *testing.T) {
	t.Parallel()
	slack := workspace(t)
	run := testkit.Start(t, shop(t, "", careful, completes), slack.Env())
	slack.Await()
	if err := run.Cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	run.Wait(130)
	if m := slack.Messages()[0]; !strings.Contains(m.Shown, "Withdrawn") {
		t.Errorf("message: %s", m.Shown)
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
			slack := workspace(t)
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
			run := testkit.Start(t, shop(t, "", careful, scripted(c.script)+scenario), env, "--approvals", flag)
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
