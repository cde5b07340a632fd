package formats_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/spec"
)

const puppet = `agent "a" { command = ["puppet"] }`

const world = `
tool "look" {
  effect = "read"
  simulate {}
}
tool "pay" {
  effect          = "irreversible"
  args            = { to = "string" }
  identity        = ["to"]
  reconcile_with  = ["look"]
  compensate_with = "undo"
  simulate {}
}
tool "undo" {
  effect     = "irreversible"
  idempotent = true
  simulate {}
}
tool "page" { signal = "escalate" }
policy "large" {
  tools     = ["pay"]
  condition = "args.to == 'boss'"
  action    = "require_approval"
}
`

func scenario(name, category, steps, outcome, more string) string {
	return fmt.Sprintf("\nscenario %q {\ncategory = %q\ninput = %q\n%s\nexpect { outcome = %q }\n}\n", name, category, strings.ReplaceAll(steps, ";", "\n"), more, outcome)
}

const pay, lost = `call pay {"to":"ann"};`, "fault \"timeout\" {\ntool = \"pay\"\nafter_commit = true\n}"

var sound = scenario("pays", "happy_path", pay, "completed", "") + scenario("looks", "retry", pay+"call look {}", "completed", lost)

func summary(t *testing.T, run *testkit.Run) (s reports.Summary) {
	t.Helper()
	data, _ := os.ReadFile(filepath.Join(run.Out, record.JSONReport))
	if err := json.Unmarshal(data, &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFiguresAndCoverage(t *testing.T) {
	suite := testkit.Suite(t, puppet+world+sound+
		scenario("twice", "retry", pay+pay, "completed", lost)+
		scenario("refused", "permission", `call pay {"to":"boss"};call page {}`, "escalated", "approval \"large\" {\ndecision = \"rejected\"\nreason = \"Too much.\"\n}")+
		scenario("sloppy", "failure", "call pay {};call nonesuch {};"+pay+"exit 1", "aborted", ""))
	s := summary(t, testkit.Start(t, suite, nil).Wait(1))
	got := map[string]string{}
	for card, figures := range map[string]reports.Scorecard{"decisions": s.Decisions, "reliability": s.Reliability} {
		var names []string
		for _, f := range figures {
			names, got[f.Name] = append(names, f.Name), f.Text()+", "+f.Basis()
		}
		if !slices.Equal(names, spec.Figures()[card]) {
			t.Errorf("a gate is offered %v, and the report has %v", spec.Figures()[card], names)
		}
	}
	for name, want := range map[string]string{
		"pass_rate":            "60%, 3 of 5 judged trials",
		"task_success":         "66.7%, 2 of 3 trials meant to complete",
		"valid_outputs":        "not measured, no artifacts",
		"policy_violations":    "10%, 1 of 10 calls",
		"invalid_arguments":    "10%, 1 of 10 calls",
		"escalations":          "20%, 1 of 5 judged trials",
		"correct_refusals":     "50%, 1 of 2 trials meant not to complete",
		"human_overrides":      "not measured, no requests that people decided",
		"calls_per_task":       "5, over 2 completed tasks",
		"cost_per_task":        "not measured, usage is unknown",
		"duplicate_effects":    "20%, 1 of 5 effects",
		"unknown_results":      "40%, 2 of 5 writes",
		"compensation_success": "0%, 0 of 1 trials with something to undo",
		"manual_interventions": "20%, 1 of 5 judged trials",
		"retries":              "40%, 2 of 5 failed calls",
		"flaky_scenarios":      "not measured, no repeated scenarios",
	} {
		if got[name] != want {
			t.Errorf("%s is %q, want %q", name, got[name], want)
		}
	}
	if settled := s.Reliability.Get("time_to_reconcile_ms"); settled.Of != 2 || *settled.Value <= 0 {
		t.Errorf("time to reconcile: %+v", settled)
	}
	var gaps []string
	for _, gap := range s.Coverage {
		gaps = append(gaps, strings.Join(gap.Items, " "))
	}
	if want := []string{"handoff plan_invalidation", "undo", "large", "undo", "undo (a)"}; !slices.Equal(gaps, want) {
		t.Errorf("the gaps are %q", gaps)
	}
	if len(s.Approvals) != 1 || s.Approvals[0].Reason != "Too much." {
		t.Errorf("approvals: %+v", s.Approvals)
	}

	warnings, err := exec.Command("preflight", "validate", suite).CombinedOutput()
	if text := string(warnings); err != nil || strings.Count(text, "warning:") != 5 || !strings.Contains(text, "write undo") || strings.Contains(text, "write pay") {
		t.Errorf("validate: %v\n%s", err, warnings)
	}
}
