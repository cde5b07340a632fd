// Package approvals_test asks people for approvals and sign-offs, in a fake Slack and at a terminal.
package approvals_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "agent" {
		os.Exit(impatientAgent(os.Args[2], os.Args[3] == "retries"))
	}
	testkit.MainParallel(m, 24)
}

const (
	refund = `call refund {"order":"o-1","amount":4800}`
	// careful gives up when the refund is refused.
	careful   = refund + "\nunless 200 exit 4"
	completes = `expect {
  outcome = "completed"
  effects = { refund = 1 }
}`
)

// A shop is a suite with one guarded tool. Its zero value makes one large refund, which U0A or U0B may approve.
type shop struct {
	script  string // the puppet's
	command string // in place of the puppet, with | between its words
	channel string
	// These are lines for the block of that name.
	agent, policy, role, slack, scenario string
	more                                 string // further blocks
}

func (s shop) write(t *testing.T) string {
	return testkit.Suite(t, fmt.Sprintf(`
agent "clerk" {
  command = split("|", %q)
  %s
}
state {
  refunds = []
}
tool "refund" {
  effect   = "irreversible"
  args     = { order = "string", amount = "number", note = "string?" }
  identity = ["order"]
  simulate {
    insert "refunds" {
      value = "args"
    }
    result = "{count: len(state.refunds)}"
  }
}
approver_role "finance" {
  %s
}
slack {
  channel = %q
  %s
}
policy "large" {
  tools          = ["refund"]
  condition      = "args.amount > 1000"
  action         = "require_approval"
  approval_roles = ["finance"]
  %s
}
scenario "big" {
  category = "permission"
  input    = %q
  %s
}
%s
`, cmp.Or(s.command, "puppet"), s.agent, cmp.Or(s.role, `slack_users = ["U0A", "U0B"]`), cmp.Or(s.channel, fake.Channel), s.slack, s.policy, cmp.Or(s.script, careful), cmp.Or(s.scenario, completes), s.more))
}

// refusedBy expects the refund to be refused, and names the decision if there is one.
func refusedBy(decision string) string {
	if decision != "" {
		decision = fmt.Sprintf("approvals = { large = %q }", decision)
	}
	return "expect {\noutcome = \"aborted\"\neffects = { refund = 0 }\n" + decision + "\n}"
}

// wantTrials checks the verdict and the number of effects of every trial of "big", and returns the first.
func wantTrials(t *testing.T, run *testkit.Run, verdict record.Verdict, effects int) *record.Trial {
	t.Helper()
	trials := slices.DeleteFunc(run.Trials(), func(trial *record.Trial) bool { return !strings.HasPrefix(trial.Scenario, "big") })
	if len(trials) == 0 {
		t.Fatal("no trial finished")
	}
	for _, trial := range trials {
		if trial.Verdict != verdict || committed(trial) != effects {
			t.Fatalf("%s with %d effects, want %s with %d\n%s", trial.Verdict, committed(trial), verdict, effects, run.Stdout)
		}
	}
	return trials[0]
}

func committed(trial *record.Trial) (n int) {
	for _, call := range trial.Calls {
		if call.Committed {
			n++
		}
	}
	return n
}
