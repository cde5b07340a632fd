// Package gate_test checks scorecards, coverage, the gate and provenance on runs whose figures can be counted by eye.
package gate_test

import (
	"crypto/sha256"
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

func TestMain(m *testing.M) { testkit.Main(m) }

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

func TestTheGate(t *testing.T) {
	assert := func(condition string) string { return fmt.Sprintf("assert \"a\" { condition = %q }", condition) }
	for _, c := range []struct {
		gate, flags string
		exit        int
		says        string
	}{
		{`categories = ["happy_path", "retry"]` + "\n" + assert("decisions.task_success == 1"), "", 0, "requirements are met"},
		{`categories = ["handoff"]`, "", 1, "the suite runs no such scenario"},
		{`categories = ["retry"]`, "--only pays", 3, "selection has no such scenario"},
		{assert("reliability.unknown_results < 0.5"), "", 1, "assert.a is not met"},
		{assert("decisions.cost_per_task != 9"), "", 3, "cost_per_task was not measured"},
		{assert("(decisions.cost_per_task ?? 0) < 9"), "", 0, "requirement is met"},
	} {
		run := testkit.Start(t, testkit.Suite(t, puppet+world+sound+"gate {\n"+c.gate+"\n}"), nil, strings.Fields(c.flags)...).Wait(c.exit)
		if s := summary(t, run); !strings.Contains(strings.Join(s.Reasons, " "), c.says) || s.Complete != (c.flags == "") {
			t.Errorf("%s: complete %t, %q", c.gate, s.Complete, s.Reasons)
		}
	}
	if run := testkit.Start(t, testkit.Suite(t, puppet+world+sound+"gate {\n"+assert("decisions.task_rate > 0")+"\n}"), nil).Wait(2); !strings.Contains(run.Stderr, "unknown figure") {
		t.Error(run.Stderr)
	}
}

func TestAScenarioCanRequireOneDecision(t *testing.T) {
	const fickle = `agent "a" { command = ["sh", "-c", "mkdir once && export TO=bob; puppet"] }`
	const payEither = `call pay {"to":"$TO"}`
	for _, c := range []struct {
		agent, more string
		exit        int
	}{{fickle, "trials = 4", 0}, {fickle, "trials = 4\nconsistent = true", 1}, {puppet, "trials = 4\nconsistent = true", 0}, {puppet, "consistent = true", 3}} {
		suite := testkit.Suite(t, c.agent+world+scenario("s", "happy_path", payEither, "completed", c.more))
		s := summary(t, testkit.Start(t, suite, nil).Wait(c.exit)).Scenarios[0]
		if same := s.Repeats.Consistent; same != nil && *same != (c.agent == puppet) || slices.Contains(s.FailedChecks, "consistent") != (c.exit != 0) {
			t.Errorf("%+v: %+v", c, s)
		}
	}
}

func TestASensitiveNumberIsNotRecordedInTheCommand(t *testing.T) {
	suite := testkit.Suite(t, puppet+"\nvariable \"pin\" {\ndefault = 0\nsensitive = true\n}\n"+world+sound)
	if command := summary(t, testkit.Start(t, suite, nil, "--var", "pin=5512").Wait(0)).Command; !slices.Contains(command, "pin=[redacted:var.pin]") {
		t.Errorf("recorded %q", command)
	}
}

func TestProvenance(t *testing.T) {
	testkit.Need(t, "git")
	suite := testkit.Suite(t, "agent \"a\" {\ncommand = [\"sh\", \"agent.sh\"]\nfiles = [\"*.md\"]\n}\nvariable \"pin\" {\ndefault = \"pin-5512\"\nsensitive = true\n}\n"+world+sound)
	git := func(args ...string) string {
		out, err := exec.Command("git", append([]string{"-C", suite, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...).Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(out))
	}
	git("init")
	testkit.Must(t, os.WriteFile(filepath.Join(suite, "agent.sh"), []byte("exec puppet"), 0o666))
	for _, prompt := range []string{"Be careful.", "Be quick."} {
		_ = os.WriteFile(filepath.Join(suite, "prompt.md"), []byte(prompt), 0o666)
		committed := prompt == "Be careful."
		if committed {
			git("add", ".")
			git("commit", "-m", "First")
			_ = os.MkdirAll(filepath.Join(suite, ".preflight", "runs"), 0o777)
			_ = os.WriteFile(filepath.Join(suite, ".preflight", "runs", "earlier"), nil, 0o666)
		}
		run := testkit.Start(t, suite, nil).Wait(0)
		p := summary(t, run).Provenance
		if a := p.Agents[0]; a.Commit != git("rev-parse", "HEAD") || a.Dirty == committed || a.Files[0].Digest != fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(prompt))) {
			t.Errorf("agent: %+v", a)
		}
		kept, _ := os.ReadFile(filepath.Join(run.Out, "suite", p.Sources[0].Path))
		if !strings.Contains(string(kept), `default = "[redacted:var.pin]"`) || p.Variables["pin"] != "[redacted:var.pin]" {
			t.Errorf("kept %s with %v", kept, p.Variables)
		}
	}
}
