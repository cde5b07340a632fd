package approvals_test

import (
	"fmt"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	refund = `call refund {"order":"o-1","amount":4800}`
	// careful gives up when the refund is refused.
	careful   = refund + "\nunless 200 exit 4"
	completes = `expect {
  outcome = "completed"
  effects = { refund = 1 }
}`
)

// shop writes a suite with one guarded tool, given extra lines for its policy, the puppet's script, and the rest of the scenario.
func shop(t *testing.T, policy, script, scenario string) string {
	return testkit.Suite(t, fmt.Sprintf(`
agent "clerk" {
  command = ["puppet"]
}
state {
  refunds = []
}
tool "refund" {
  effect   = "irreversible"
  args     = { order = "string", amount = "number" }
  identity = ["order"]
  simulate {
    insert "refunds" {
      value = "args"
    }
    result = "{count: len(state.refunds)}"
  }
}
approver_role "finance" {
  slack_users = ["U0A", "U0B"]
}
slack {
  channel = %q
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
`, fake.Channel, policy, script, scenario))
}

// refusedBy expects the refund to be refused, and names the decision if there is one.
func refusedBy(decision string) string {
	if decision != "" {
		decision = fmt.Sprintf("approvals = { large = %q }", decision)
	}
	return "expect {\noutcome = \"aborted\"\neffects = { refund = 0 }\n" + decision + "\n}"
}

func workspace(t *testing.T) *fake.Server {
	return fake.New(t, fake.User{ID: "U0A"}, fake.User{ID: "U0B"}, fake.User{ID: "U0STRANGER"})
}

// wantTrials checks the verdict and the number of effects of every trial, and returns the first.
func wantTrials(t *testing.T, run *testkit.Run, verdict record.Verdict, effects int) *record.Trial {
	t.Helper()
	trials := run.Trials()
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
