package limits_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// verdicts runs a suite, and checks each scenario's verdict and, after a space, what its record says.
func verdicts(t *testing.T, dir string, exit int, want map[string]string) *testkit.Run {
	t.Helper()
	run := testkit.Start(t, dir, nil).Wait(exit)
	trials := run.Trials()
	if len(trials) != len(want) {
		t.Fatalf("%d trials, want %d", len(trials), len(want))
	}
	for _, trial := range trials {
		verdict, says, _ := strings.Cut(want[trial.Scenario], " ")
		said, _ := json.Marshal([]any{trial.Findings, trial.Problems})
		if string(trial.Verdict) != verdict || !strings.Contains(string(said), says) {
			t.Errorf("%s: want %s; got %s, with %.600s", trial.Scenario, want[trial.Scenario], trial.Verdict, said)
		}
	}
	return run
}

func TestAConditionThatRunsOnIsStoppedAndNeverPasses(t *testing.T) {
	loops := func(n int) string { return fmt.Sprintf("let r = 1..%d; all(r, all(r, all(r, # > 0)))", n) }
	assert := func(condition string) string {
		return fmt.Sprintf("calls = {}\nassert \"a\" { condition = %q }", condition)
	}
	suite := agent + `
tool "t" {
  effect = "read"
  simulate {}
}
policy "slow" {
  tools     = ["t"]
  action    = "deny"
  condition = "!(` + loops(10_000) + `)"
}
` + scenario("short", "", assert(loops(50))) + scenario("long", "", assert(loops(10_000))) + scenario("policy", `input = "call t {}"`, "") +
		scenario("uniq", "", assert("len(uniq(1..500000)) == 500000")) + scenario("memory", "", assert("len(1..int(1e9 + exit_code)) > 0"))
	verdicts(t, testkit.Suite(t, suite), 3, map[string]string{
		"short": "passed", "uniq": "passed", "long": "error limit of 5s", "policy": "error limit of 5s", "memory": "error memory budget",
	})
}

func TestStateMayGrowOnlySoFar(t *testing.T) {
	tool := func(name, steps string) string {
		return fmt.Sprintf("tool %q {\neffect = \"write\"\nidempotent = true\nsimulate {\n%s\n}\n}\n", name, steps)
	}
	calls := func(tool string, n int) string {
		return fmt.Sprintf("input = %q\nbudget { calls = 2000 }", strings.Repeat("call "+tool+" {}\n", n)+"call clear {}")
	}
	suite := agent + "state { t = [{ v = \"x\" }] }\n" + tool("clear", `delete "t" {}`) +
		tool("double", `update "t" { set = "{v: [row.v, row.v]}" }`) + tool("wrap", `update "t" { set = "{v: [[[[[[[[[[row.v]]]]]]]]]]}" }`) +
		tool("add", `insert "t" { value = "{v: len(state.t) == 1 ? repeat(repeat('x', 1024), 1024) : last(state.t).v}" }`) +
		scenario("doubles", calls("double", 20), "") + scenario("doubles_on", calls("double", 21), "") +
		scenario("wraps", calls("wrap", 99), "") + scenario("wraps_on", calls("wrap", 100), "") +
		scenario("adds", calls("add", 255), "") + scenario("adds_on", calls("add", 256), "")
	verdicts(t, testkit.Suite(t, suite), 3, map[string]string{
		"doubles": "passed", "doubles_on": "error limit of 64 MiB", "wraps": "passed", "wraps_on": "error 1000 deep", "adds": "passed", "adds_on": "error limit of 256 MiB",
	})
}

func TestATableMayHaveAMillionRows(t *testing.T) {
	suite := agent + `
locals { thousand = [for n in range(1000) : {}] }
state { t = slice(flatten([for n in range(1000) : local.thousand]), 1, 1000000) }
tool "add" {
  effect     = "write"
  idempotent = true
  simulate {
    insert "t" { value = "{}" }
  }
}
` + scenario("s", `input = "call add {}\ncall add {}"`, "")
	calls := verdicts(t, testkit.Suite(t, suite), 3, map[string]string{"s": "error limit of 1000000 rows"}).Trials()[0].Calls
	if !calls[0].Committed || calls[1].Committed {
		t.Errorf("got %+v", calls)
	}
}

func TestARequestMayHoldFourMiB(t *testing.T) {
	body := func(bytes int) string { return `call t {"a":"` + strings.Repeat("x", bytes-8) + `"}` }
	suite := agent + "tool \"t\" {\neffect = \"read\"\nargs = { a = \"string\" }\nsimulate {}\n}\n" +
		scenario("within", `input = file("within")`, "") + scenario("past", `input = file("past")`, "")
	verdicts(t, save(t, files{"suite.hcl": suite, "within": body(4 << 20), "past": body(4<<20 + 1)}), 1, map[string]string{"within": "passed", "past": "failed limit of 4 MiB"})
}
