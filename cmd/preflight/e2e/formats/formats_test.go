package formats_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const passing = `
suite "hotel" {}

agent "clerk" {
  command = ["puppet"]
}

tool "book" {
  effect   = "write"
  args     = { guest = "string" }
  identity = ["guest"]
  simulate {
    result = "{booked: true}"
  }
}

scenario "books" {
  category = "happy_path"
  input    = "call book {\"guest\":\"g-1\"}"
  expect {
    outcome = "completed"
  }
}

scenario "later" {
  category = "happy_path"
  skip     = "not built yet"
  expect {
    outcome = "completed"
  }
}
`

// failing has more kinds of failure than a summary keeps examples of.
const failing = passing + `
scenario "twice" {
  category = "retry"
  matrix   = { n = range(22) }
  input    = join("\n", [for i in range(2) : "call book ${jsonencode({ guest = "guest-${matrix.n}" })}"])
  expect {
    outcome = "completed"
  }
}
`

const gated = passing + `
gate {
  categories = ["happy_path", "permission"]
  assert "frugal" {
    condition = "decisions.calls_per_task < 1 || false"
  }
}
`

// wavering passes each trial, and books for another guest each time.
const wavering = passing + `
scenario "wavers" {
  category   = "happy_path"
  trials     = 2
  consistent = true
  input      = "call book {\"guest\":\"$PREFLIGHT_URL\"}"
  expect {
    outcome = "completed"
  }
}
`

func run(t *testing.T, suite string, exit int, args ...string) *testkit.Run {
	t.Helper()
	return testkit.Start(t, testkit.Suite(t, suite), nil, args...).Wait(exit)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(dir, name string) string { return string(must(os.ReadFile(filepath.Join(dir, name)))) }

func write(t *testing.T, dir, name string, values ...any) {
	t.Helper()
	var lines []byte
	for _, value := range values {
		lines = append(append(lines, must(json.Marshal(value))...), '\n')
	}
	if err := os.WriteFile(filepath.Join(dir, name), lines, 0o666); err != nil {
		t.Fatal(err)
	}
}

func has(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%.6000s", want, text)
		}
	}
}

// interrupted returns the folder of a run that was cut off before its one trial was written.
func interrupted(t *testing.T) string {
	dir := run(t, passing, 0).Out
	write(t, dir, "trials.jsonl")
	testkit.Preflight(t, 0, nil, "report", dir)
	return dir
}

// crafted returns the folder of a signed-off run that has the text wherever others' text can be.
// Its scenarios are failed, error and blocked in turn.
func crafted(t *testing.T, text string, scenarios int) string {
	dir, at := t.TempDir(), record.Source{File: text, Line: 1, Text: text}
	votes := []record.Vote{{Voter: text, Name: text, Approve: true, Reason: text, At: time.Unix(0, 0)}}
	m := record.Manifest{
		Format: record.Format, RunID: text, Suite: text, Command: []string{"preflight", "run"}, SuiteScenarios: scenarios,
		Tools:      []record.Tool{{Name: text, Effect: "irreversible", GrantedTo: []string{text}}},
		Gate:       &record.Gate{Asserts: []record.GateAssert{{Name: text, Condition: "false || false", Message: text, Source: at}}},
		Provenance: record.Provenance{Version: text, Agents: []record.Agent{{Name: text, Commit: text, Dirty: true}}},
	}
	var trials []any
	for i := range scenarios {
		id := strings.Repeat("s", i+1) + text
		m.Scenarios = append(m.Scenarios, record.Scenario{ID: id, Name: id, Category: "retry", Trials: 1, MinPassRate: 1, Source: at})
		m.Waivers = append(m.Waivers, record.Waiver{Check: text, Reason: text, Scenario: id})
		trials = append(trials, record.Trial{
			Scenario: id, Index: 1,
			Processes: []record.Process{{Agent: text, ExitCode: 1, Stderr: record.Output{Head: text}}},
			Calls:     []record.Call{{Number: 1, Tool: text, Effect: "write", Args: map[string]any{text: text}, Real: true, Uncertain: true, Answer: record.Answer{Status: 504, Message: text}}},
			Approvals: []record.Approval{{Request: id, Call: 1, Policy: text, Tool: text, Decision: "approved", Via: "slack", Votes: votes}},
			Result: record.Result{
				Verdict: []record.Verdict{record.Failed, record.Error, record.Blocked}[i%3], Outcome: "aborted",
				Findings: []record.Finding{{Check: text, Status: record.Violated, Message: text, Calls: []int{1}}},
			},
		})
	}
	write(t, dir, "run.json", m)
	write(t, dir, "trials.jsonl", trials...)
	_, digest, err := must(record.Open(dir)).Evidence()
	if err != nil {
		t.Fatal(err)
	}
	write(t, dir, record.SignOffFile, record.SignOff{Digest: digest, Decision: "approved", Override: true, Votes: votes})
	testkit.Preflight(t, 0, nil, "report", dir)
	return dir
}
