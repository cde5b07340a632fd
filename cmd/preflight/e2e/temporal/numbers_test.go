//go:build integration

package temporal_test

import (
	"encoding/json"
	"testing"
)

// The number goes to the worker as a variable, and comes back in a request for approval and in the record.
func longNumbers(t *testing.T, s *server) {
	const amount = "1234567890123456789012345678901234567890.01"
	f, slack := s.fleet(t, `
variable "amount" { type = number }
agent "a" { command = ["puppet", "call refund {\"order\":\"o-1\",\"amount\":${var.amount}}"] }`+simulated+guarded+scenario("pay", 1, "", "")), newSlack(t)
	f.worker("a", 1)
	run := f.run(slack.Env(), "--var", "amount="+amount)
	approve(slack, slack.Await("amount: "+amount))
	if call := run.Wait(0).Trials()[0].Calls[0]; call.Args["amount"] != json.Number(amount) {
		t.Errorf("the agent sent %v", call.Args)
	}
}
