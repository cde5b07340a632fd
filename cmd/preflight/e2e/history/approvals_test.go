package history_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestAnApprovalIsPendingUntilItsQuorumIsMet(t *testing.T) {
	slack := fakeslack.New(t, fakeslack.User{ID: "U0A"}, fakeslack.User{ID: "U0B"})
	suite := testkit.Suite(t, `
agent "clerk" { command = ["puppet"] }
slack { channel = "`+fakeslack.Channel+`" }
approver_role "finance" { slack_users = ["U0A", "U0B"] }
tool "refund" {
  effect   = "write"
  args     = { amount = "number" }
  identity = "all"
  simulate { result = "true" }
}
policy "large" {
  tools          = ["refund"]
  action         = "require_approval"
  approval_roles = ["finance"]
  quorum         = 2
}
scenario "refunds" {
  category = "permission"
  input    = "call refund {\"amount\": 4200}\ncall refund {\"amount\": 7700}"
  expect { outcome = "completed" }
}`)
	runs := t.TempDir()
	run := testkit.Start(t, suite, slack.Env(), "--out", filepath.Join(runs, "night"))
	pending := func(holds func(string) bool) {
		t.Helper()
		testkit.Eventually(t, "history shows the requests", func() bool { return holds(preflight(t, runs, 0, "history", "--runs", ".")) })
	}
	first := slack.Await("4200")
	testkit.Contains(t, preflight(t, runs, 0, "history", "--runs", "."), "Pending approvals", `refund {"amount":4200}`, "under the policy large; asked via slack")
	slack.React(first, fakeslack.Approve("U0A"))
	pending(func(text string) bool { return strings.Contains(text, "approved so far by") })
	slack.React(first, fakeslack.Approve("U0B"))
	pending(func(text string) bool {
		return strings.Contains(text, `{"amount":7700}`) && !strings.Contains(text, `{"amount":4200}`)
	})
	slack.React(slack.Await("7700"), fakeslack.Reject("U0A"))
	run.Wait(1) // the puppet reports success all the same
	pending(func(text string) bool { return !strings.Contains(text, "Pending approvals") })
}
