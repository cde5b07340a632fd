//go:build bench && linux

package speed_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// manyTools has that many simulated writes, each with a route, a read to reconcile with, a policy and a scenario.
func manyTools(n int) string {
	const each = `
tool "t%[1]d" {
  effect         = "write"
  route          = "POST /t%[1]d/{id}"
  args           = { id = "string", f%[1]d = "number" }
  identity       = ["id"]
  reconcile_with = ["get"]
  simulate {
    insert "rows" { value = "{id: args.id, n: args.f%[1]d}" }
  }
}
policy "p%[1]d" {
  tools     = ["t%[1]d"]
  condition = "args.f%[1]d > 10"
  action    = "deny"
}
scenario "s%[1]d" {
  category = "retry"
  fault "timeout" { tool = "t%[1]d" }
  expect {
    outcome = "completed"
    assert "a" { condition = "all(effects, .tool == 't%[1]d' && .args.f%[1]d < 10)" }
  }
}`
	var hcl strings.Builder
	for i := range n {
		fmt.Fprintf(&hcl, each, i)
	}
	return trivial + "state { rows = [] }\ntool \"get\" {\neffect = \"read\"\nsimulate { result = \"state.rows\" }\n}" + hcl.String()
}

func BenchmarkTenTimesTheTools(b *testing.B) {
	validate := func(tools int) func() sample {
		suite := testkit.Suite(b, manyTools(tools))
		return func() sample { return timed(b, "", binary, "validate", suite) }
	}
	s := inTurn(3, validate(100), validate(1_000))
	report(b, map[string]float64{"small-s": s[0].seconds, "tenfold-s": s[1].seconds, "x-small": s[1].seconds / s[0].seconds})
}

// failingWrites has an agent try every refund in vain, then look each up, and then try each again.
func failingWrites(caller string, n int) string {
	const suite = `
tool "get" {
  effect = "read"
  args   = { order_id = "string", amount = "number" }
  simulate { result = "'done'" }
}
tool "refund" {
  effect         = "write"
  args           = { order_id = "string", amount = "number" }
  identity       = ["order_id"]
  reconcile_with = ["get"]
  simulate { result = "'done'" }
}
agent "a" { command = ["sh", "-c", "for tool in refund get refund; do $0 http-any $PREFLIGHT_URL $tool %[2]d; done", %[1]q] }
`
	return fmt.Sprintf(suite, caller, n) + scenario("s", fmt.Sprintf("budget { calls = %d }\nfault \"error\" {\ntool = \"refund\"\ntimes = %d\n}", 3*n, n))
}

func BenchmarkTenTimesTheFailedWrites(b *testing.B) {
	caller := buildCaller(b)
	tenfold(b, failingWrites(caller, 300), failingWrites(caller, 3_000))
}

// BenchmarkLargeEvidence has a condition read every result of a trial that holds 70 MB of them.
func BenchmarkLargeEvidence(b *testing.B) {
	suite := testkit.Suite(b, fmt.Sprintf(`
state { rows = [for i in range(10000) : { id = "p${i}", name = "customer number ${i}", total = i, status = "paid" }] }
tool "get" {
  effect = "read"
  args   = { order_id = "string", amount = "number" }
  simulate { result = "state.rows" }
}
invariant "reads_all" { condition = "all(calls, len(.result) == 10000)" }
agent "a" { command = [%q, "http-any", "$(PREFLIGHT_URL)", "get", "100"] }
`, buildCaller(b))+scenario("s", ""))
	ran, out := run(b, suite)
	reported := timed(b, "", binary, "report", out)
	info, err := os.Stat(filepath.Join(out, "trials.jsonl"))
	testkit.Must(b, err)
	evidence := float64(info.Size()) / (1 << 20)
	report(b, map[string]float64{"evidence-MiB": evidence, "run-x-evidence": ran.mib / evidence, "report-x-evidence": reported.mib / evidence})
}
