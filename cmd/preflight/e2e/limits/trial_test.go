//go:build integration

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

// These limits take many seconds to reach.

func TestIntegrationStateMayGrowOnlySoFar(t *testing.T) {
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

func TestIntegrationATableMayHaveAMillionRows(t *testing.T) {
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
