//go:build integration

package html_test

import (
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestIntegrationLongNumbersKeepTheirDigits(t *testing.T) {
	const id, amount = "1234567890123456789", "0.1000000000000000000001"
	b := open(t, testkit.Start(t, testkit.Suite(t, `
agent "a" { command = ["puppet", "call pay ${jsonencode({ id = `+id+`, amount = `+amount+` })}"] }
state { payments = [] }
tool "pay" {
  effect   = "write"
  args     = { id = "integer", amount = "number" }
  identity = ["id"]
  simulate {
    insert "payments" { value = "args" }
    result = "{paid: args.id}"
  }
}
scenario "pays" {
  category = "happy_path"
  input    = `+id+`
  expect { outcome = "stopped" }
}`), nil).Wait(1))
	b.click("#broken a")
	b.shows("#call-0-1", `"id": `+id, `"amount": `+amount, `"paid": `+id)
	b.shows("#trial .row.added", id, amount)
	b.shows("#trial pre", id)
}
