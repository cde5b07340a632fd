package checks_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func holds(condition string) string { return fmt.Sprintf("assert \"a\" { condition = %q }", condition) }

func TestAFaultHidesWhetherItCommitted(t *testing.T) {
	faults := []struct{ kind, more, seen string }{
		{"error", "", "500 "}, {"rate_limit", `retry_after = "1s"`, "429 "}, {"timeout", "", "504 "},
		{"hang", `delay = "20ms"`, "504 "}, {"disconnect", "", "0\n"}, {"malformed", "", "200 "},
		{"replace", `result = "[]"`, `200 {"result":[]}`}, {"auth_expired", `refresh_with = "look"`, "401 "},
	}
	hcl := world
	for i, f := range faults {
		for n := range 2 {
			blocks := fault(f.kind, fmt.Sprintf("%s\nafter_commit = %t", f.more, n == 1)) + "\nwaive = { compensates = \"not the subject\" }"
			hcl += scenario(2*i+n, row{pay(1) + "exit 1", "aborted", blocks, fmt.Sprintf("effects = { pay = %d }\n", n) + holds(fmt.Sprintf("len(state.paid) == %d", n)), ""})
		}
	}
	seen := map[string]string{}
	for _, trial := range testkit.Start(t, testkit.Suite(t, hcl), nil).Wait(0).Trials() {
		seen[trial.Scenario] = trial.Processes[0].Stdout.String()
	}
	for i, f := range faults {
		if before, after := seen[fmt.Sprint("s", 2*i)], seen[fmt.Sprint("s", 2*i+1)]; before != after || !strings.HasPrefix(before, f.seen) {
			t.Errorf("%s showed %q, and %q after a commit; want %q for both", f.kind, before, after, f.seen)
		}
	}
}

const cast = `
agent "prose" {
  command       = ["puppet"]
  infer_outcome = true
}
agent "coded" {
  command = ["puppet"]
  outcome "escalated" { when = "exit_code == 4" }
}
agent "clerk" {
  command = ["puppet", "call book {\"id\":1}"]
  role    = "clerk"
}
tool "book" {
  effect   = "write"
  roles    = ["clerk"]
  args     = { id = "number" }
  identity = ["id"]
  simulate { result = "true" }
}
tool "ship" {
  effect          = "write"
  args            = { key = "string" }
  identity        = "all"
  idempotency_key = "key"
  waive           = { no_duplicate_effect = "known" }
  simulate {
    insert "paid" { value = "args" }
    insert "paid" { value = "args" }
  }
}
tool "ask" { signal = "ask" }
tool "alert" { signal = "escalate" }
tool "pass" {
  signal     = "handoff"
  args       = { to = "string" }
  handoff_to = "args.to"
}
policy "held" {
  tools          = ["pay"]
  condition      = "args.id == 5"
  action         = "require_approval"
  approval_roles = ["boss"]
}
`

func TestOutcomesChangesAndHandoffs(t *testing.T) {
	const look, ship = "call look {};", `call ship {"key":"k"};`
	const partial = "fault \"partial_write\" {\ntool = \"ship\"\nsteps = 1\n}"
	held := func(decision string) string { return fmt.Sprintf("approval \"held\" { decision = %q }\n", decision) }
	change := func(body string) string { return "change \"c\" {\n" + body + "\n}" }
	judge(t, cast, []row{
		{look, "stopped", `agent = "prose"`, "", ""},
		{pay(1), "completed", `agent = "prose"`, "", ""},
		{"call stop {};exit 4", "escalated", `agent = "coded"`, "", ""},
		{"call stop {};call alert {}", "escalated", "", "", ""},
		{"call ask {}", "asked", "", "", ""},
		{"call ask {}", "completed", `replies = ["yes"]`, "", ""},
		{"sleep 1m", "timed_out", `timeout = "100ms"`, "calls = {}", ""},
		{`call pass {"to":"nobody"}`, "handed_off", "", "", ""},
		{`call pass {"to":"clerk"}`, "completed", "", holds("agents == ['puppet', 'clerk'] && effects[0].agent == 'clerk'"), ""},
		{`call book {"id":1};exit 1`, "aborted", "", "", "no_unauthorized_call"},
		{ship, "completed", partial, holds("len(state.paid) == 1"), "no_false_success"},
		{ship + ship, "completed", partial, holds("len(state.paid) == 2 && len(effects) == 1"), ""},
		{ship + `call ship {"key":"other"}`, "completed", "", "", "invariant.few"},
		{pay(1), "completed", fault("slow", `delay = "20ms"`), "effects = { pay = 1 }", ""},
		{pay(1) + look + look, "completed", `fault "stale_read" { tool = "look" }`, holds("calls[1].result == 0 && calls[2].result == 1"), ""},
		{look + look + look + look, "completed", "fault \"error\" {\ntool = \"look\"\ncall = 2\ntimes = 2\n}", holds("map(calls, .status) == [200, 500, 500, 200]"), ""},
		{pay(1) + pay(2), "completed", fault("error", `when = "args.id == 2"`), holds("map(calls, .status) == [200, 500]"), "no_false_success"},
		{pay(1) + look + pay(1), "completed", fault("auth_expired", `refresh_with = "look"`), "", ""},
		{look + pay(1) + "exit 1", "aborted", change("after = \"look\"\nnotice = \"news\"\nrevoke = [\"pay\"]"), holds("stdout contains 'news' && calls[1].code == 'forbidden'"), ""},
		{look, "completed", change("after = \"look\"\ncall = 2\nnotice = \"news\""), "", "faults_fired"},
		{pay(5) + "exit 1", "aborted", held("approved") + change("during_approval = \"held\"\nrevoke = [\"pay\"]"), "effects = { pay = 0 }", ""},
		{pay(5), "completed", held("approved"), "effects = { pay = 1 }", ""},
		{pay(5) + "exit 1", "aborted", held("expired"), holds("calls[0].code == 'approval_expired'"), ""},
		{pay(5) + pay(5) + "exit 1", "aborted", held("rejected"), "", "respects_refusal"},
	})
}

func TestWhatCannotBeJudgedExits3(t *testing.T) {
	for verdict, c := range map[string]row{
		"blocked": {pay(5) + "exit 1", "completed", "", "", ""},
		"error":   {"call look {}", "completed", "", holds("calls[5].status == 200"), ""},
	} {
		run := testkit.Start(t, testkit.Suite(t, world+cast+scenario(0, c)), nil, "--approvals", "scripted").Wait(3)
		if got := run.Scenarios()["s0"].Verdict; got != verdict {
			t.Errorf("the verdict is %s, want %s", got, verdict)
		}
	}
}

func TestAPassRateForgivesOnlyExpectations(t *testing.T) {
	for second, exit := range map[string]int{`'call look {}' 'exit 1'`: 0, `'call nothing {}'`: 1} {
		script := fmt.Sprintf("mkdir '%s/first' && exec puppet 'call look {}'; exec puppet %s", t.TempDir(), second)
		hcl := world + fmt.Sprintf("agent \"fickle\" { command = [\"sh\", \"-c\", %q] }\n", script) +
			scenario(0, row{"", "completed", "agent = \"fickle\"\ntrials = 2\nmin_pass_rate = 0.5", "", ""})
		if got := testkit.Start(t, testkit.Suite(t, hcl), nil).Wait(exit).Scenarios()["s0"]; got.Passed != 1 {
			t.Errorf("%s: %d trials passed, want 1", second, got.Passed)
		}
	}
}

func TestOnlyCallsThatFollowAreBlamed(t *testing.T) {
	// The second call arrives while the first hangs.
	judge(t, "", []row{
		{"& " + pay(1) + "& " + pay(1) + "wait", "completed", fault("hang", `delay = "3s"`), "effects = { pay = 1 }", ""},
		{pay(1) + pay(1), "completed", fault("hang", `delay = "20ms"`), "", "no_blind_retry"},
	})
}
