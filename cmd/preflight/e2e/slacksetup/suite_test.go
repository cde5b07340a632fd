package slacksetup_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// A shop is a suite with one guarded refund. Its fields are the bodies of its blocks.
type shop struct{ slack, role, policy string }

func (s shop) write(t *testing.T) string {
	return testkit.Suite(t, fmt.Sprintf(`
agent "clerk" {
  command = ["puppet", "call refund {\"amount\":4800}", "unless 200 exit 4"]
}
state {
  refunds = []
}
tool "refund" {
  effect   = "irreversible"
  identity = "all"
  args     = { amount = "number" }
  simulate {
    insert "refunds" {
      value = "args"
    }
    result = "{count: len(state.refunds)}"
  }
}
slack {
  %s
}
approver_role "finance" {
  %s
}
policy "large" {
  tools          = ["refund"]
  action         = "require_approval"
  approval_roles = ["finance"]
  %s
}
scenario "big" {
  category = "permission"
  input    = "Refund the order."
  expect {
    outcome = "completed"
    effects = { refund = 1 }
  }
}
`, s.slack, s.role, s.policy))
}

func channel(id string) string { return fmt.Sprintf("channel = %q\n", id) }

// slackCommand runs "preflight slack ARGS" in dir, and returns all that it printed.
func slackCommand(t *testing.T, exit int, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.Command("preflight", append([]string{"slack"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		t.Fatalf("%v, want exit %d\n%s", err, exit, output)
	}
	return string(output)
}
