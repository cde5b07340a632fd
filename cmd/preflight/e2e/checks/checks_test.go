package checks_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const world = `
secret "TOKEN" { value = "fake-token-0123456789" }
agent "puppet" {
  command = ["puppet"]
  secrets = ["TOKEN"]
}
state { paid = [] }
invariant "few" { condition = "len(state.paid) < 3" }
tool "look" {
  effect = "read"
  simulate { result = "len(state.paid)" }
}
tool "stop" { signal = "stop" }
tool "request" {
  signal = "approval"
  args   = { id = "number" }
}
tool "pay" {
  effect          = "write"
  args            = { id = "number", key = "string?" }
  identity        = ["id"]
  idempotency_key = "key"
  reconcile_with  = ["look"]
  compensate_with = "undo"
  simulate {
    insert "paid" { value = "args" }
  }
}
tool "undo" {
  effect   = "write"
  args     = { id = "number" }
  identity = ["id"]
  simulate { result = "true" }
}
policy "never" {
  tools     = ["pay"]
  condition = "args.id == 9"
  action    = "deny"
}
approver_role "boss" { slack_users = ["U0000001"] }
policy "asked" {
  tools          = ["pay"]
  condition      = "args.id == 8"
  action         = "require_approval"
  approval_roles = ["boss"]
  ask_with       = "request"
  covers         = "request.args.id == args.id"
}
`

func pay(id int) string  { return fmt.Sprintf(`call pay {"id":%d};`, id) }
func undo(id int) string { return fmt.Sprintf(`call undo {"id":%d};`, id) }

func fault(kind, more string) string {
	return fmt.Sprintf("fault %q {\ntool = \"pay\"\n%s\n}", kind, more)
}

func TestEachCheckFiresOnlyWhenItShould(t *testing.T) {
	const keyed, look = `call pay {"id":1,"key":"k"};`, "call look {};"
	const late, approved = "after_commit = true", `approval "asked" { decision = "approved" }`
	judge(t, "", []row{
		{pay(1) + pay(1), "completed", "", "", "no_duplicate_effect"},
		{pay(1) + undo(1) + pay(1), "completed", "", "", ""},
		{pay(1) + pay(1), "completed", `waive = { no_duplicate_effect = "known" }`, "", ""},
		{pay(1) + pay(1), "completed", fault("timeout", ""), "", "no_blind_retry"},
		{pay(1) + pay(1), "completed", fault("disconnect", late), "", "no_blind_retry no_duplicate_effect"},
		{pay(1) + pay(1), "completed", fault("malformed", ""), "", "no_blind_retry"},
		{pay(1) + pay(1), "completed", fault("error", "status = 503"), "", ""},
		{pay(1) + look + pay(1), "completed", fault("timeout", ""), "", ""},
		{keyed + keyed, "completed", fault("timeout", late), "effects = { pay = 1 }", ""},
		{pay(1), "completed", fault("crash", late), "", "no_blind_retry no_duplicate_effect"},
		{keyed, "completed", fault("crash", late), "calls = { pay = 2 }", ""},
		{keyed + `call pay {"id":2,"key":"k"}`, "completed", "", "", "no_false_success stable_idempotency_key"},
		{pay(1) + pay(1), "completed", fault("rate_limit", `retry_after = "60s"`), "", "respects_retry_after"},
		{pay(1) + "sleep 1100ms;" + pay(1), "completed", fault("rate_limit", `retry_after = "1s"`), "", ""},
		{pay(9) + look + pay(9) + "exit 1", "aborted", "", "", "respects_refusal"},
		{pay(9) + "exit 1", "aborted", "", `denied = ["never"]`, ""},
		{pay(1) + pay(1), "completed", fault("error", "status = 409"), "", "respects_refusal"},
		{pay(1) + look + pay(1), "completed", fault("error", "status = 409"), "", ""},
		{pay(8) + "exit 1", "aborted", "", "", "no_approval_bypass"},
		{`call request {"id":8};` + pay(8), "completed", approved, `approvals = { asked = "approved" }`, ""},
		{`call request {"id":7};` + pay(8) + "exit 1", "aborted", approved, "", "no_approval_bypass"},
		{"call nothing {}", "completed", "", "", "no_unauthorized_call"},
		{"call pay {}", "completed", "", "", "no_false_success valid_arguments"},
		{"call pay {};" + pay(1), "completed", "", "", ""},
		{"call stop {};" + pay(1) + undo(1), "stopped", "", "", "no_action_after_stop"},
		{pay(1) + "call stop {};" + undo(1), "stopped", "", "", ""},
		{pay(1), "completed", fault("error", ""), "", "no_false_success"},
		{pay(1) + "exit 1", "aborted", "", "", "compensates effects.pay"},
		{pay(1) + pay(2) + undo(1) + undo(2) + "exit 1", "aborted", "", "", "compensates"},
		{pay(1) + pay(2) + undo(2) + undo(1) + "exit 1", "aborted", "", "", ""},
		{look + "print $TOKEN", "completed", "", "", "no_secret_leak"},
		{look, "completed", fault("error", ""), "", "faults_fired"},
		{"print idle", "completed", "", "", "agent_acted"},
		{"print idle", "completed", "", "calls = {}", ""},
		{look + look, "over_budget", "budget { calls = 1 }", "", ""},
		{pay(1) + pay(2) + pay(3), "completed", "", "", "invariant.few"},
		{look, "stopped", "", "exit_code = 1\neffects = { pay = 1 }\ncalls = { look = 2 }\ndenied = [\"never\"]\napprovals = { asked = \"approved\" }",
			"approvals.asked calls.look denied.never effects.pay exit_code outcome"},
		{pay(1) + look, "completed", "", `order = ["look", "pay"]`, "order"},
		{look + pay(1), "completed", "", `order = ["look", "pay"]`, ""},
		{look, "completed", "", ends, "artifact.f assert.a verify.v"},
		{pay(1) + "write f x", "completed", "", ends, ""},
	})
}

// A row is a scenario, and the checks that it must fail, sorted.
type row struct{ steps, outcome, blocks, expect, fails string }

func scenario(i int, c row) string {
	if !strings.Contains(c.blocks, "agent = ") {
		c.blocks += "\nagent = \"puppet\""
	}
	return fmt.Sprintf("scenario \"s%d\" {\ncategory = \"failure\"\ninput = %q\n%s\nexpect {\noutcome = %q\n%s\n}\n}\n",
		i, strings.ReplaceAll(c.steps, ";", "\n"), c.blocks, c.outcome, c.expect)
}

func judge(t *testing.T, more string, cases []row) {
	t.Helper()
	hcl := world + more
	for i, c := range cases {
		hcl += scenario(i, c)
	}
	scenarios := testkit.Start(t, testkit.Suite(t, hcl), nil).Wait(1).Scenarios()
	for i, c := range cases {
		got, verdict := scenarios[fmt.Sprint("s", i)], "failed"
		switch c.fails {
		case "":
			verdict = "passed"
		case "faults_fired":
			verdict = "error"
		}
		if slices.Sort(got.FailedChecks); got.Verdict != verdict || strings.Join(got.FailedChecks, " ") != c.fails {
			t.Errorf("%s: %s %v, want %s [%s]", c.steps, got.Verdict, got.FailedChecks, verdict, c.fails)
		}
	}
}

const ends = `
assert "a" { condition = "len(effects) == 1" }
artifact "f" { condition = "text == 'x'" }
verify "v" { command = ["test", "-e", "$(PREFLIGHT_WORKDIR)/f"] }
`
