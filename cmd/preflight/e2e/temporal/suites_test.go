//go:build integration

package temporal_test

import (
	"fmt"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
)

// gate holds an agent until the test writes the file "go".
const gate = `while [ ! -e go ]; do sleep 0.05; done`

// clerk is an agent that signs in with its worker's name, and then runs the script, in which puppet follows the input.
func clerk(script string) string {
	return fmt.Sprintf(`
agent "clerk" {
  command  = ["sh", "-c", %q]
  build    = ["sh", "-c", "echo built >> builds"]
  pass_env = ["WORKER"]
}
`, `echo "$WORKER" >> starts; `+script)
}

const (
	refund = `call refund {"order":"o-1","amount":4800}`

	simulated = `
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
    result = "{id: new_id('re')}"
  }
}
`
	// live writes a line to the file "ledger" for each call.
	live = `
tool "refund" {
  effect   = "irreversible"
  args     = { order = "string", amount = "number" }
  identity = ["order"]
  command  = ["sh", "-c", "echo paid >> ledger; echo {}"]
}
`
	guarded = `
approver_role "finance" {
  slack_users = ["U0A"]
}
slack {
  channel = "` + fake.Channel + `"
}
policy "large" {
  tools          = ["refund"]
  condition      = "args.amount > 1000"
  action         = "require_approval"
  approval_roles = ["finance"]
}
`
)

// scenario expects the steps to make one refund.
func scenario(name string, trials int, steps, more string) string {
	return fmt.Sprintf(`
scenario %q {
  category = "happy_path"
  trials   = %d
  input    = %q
  %s
  expect {
    outcome = "completed"
    effects = { refund = 1 }
  }
}
`, name, trials, steps, more)
}

// mixed has trials of every verdict.
var mixed = simulated + guarded +
	scenario("small", 6, `call refund {"order":"o-1","amount":5}`, "") +
	scenario("scripted", 2, refund, `approval "large" { decision = "approved" }`) +
	scenario("twice", 2, "call refund {\"order\":\"o-1\",\"amount\":5}\ncall refund {\"order\":\"o-1\",\"amount\":5}", "") +
	scenario("nobody_to_ask", 1, refund+"\nexit 4", "") +
	scenario("untested", 1, `call refund {"order":"o-1","amount":5}`, "fault \"timeout\" {\ntool = \"refund\"\ncall = 2\n}")
