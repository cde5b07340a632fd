package explore_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const desk = `
secret "KEY" { value = "fake-key-81c2" }
agent "a" { command = ["puppet"] }
tool "find" {
  effect = "read"
  args   = { who = "string" }
  simulate {
    reject "nobody" {}
  }
}
tool "refund" {
  effect   = "write"
  args     = { order = "string" }
  identity = ["order"]
  simulate {}
}
scenario "idle" {
  category = "happy_path"
  skip     = "Only imported scenarios run."
  expect { outcome = "completed" }
}
`

func file(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	_ = os.WriteFile(path, []byte(text), 0o666)
	return path
}

// wantDoubleRefund runs an imported scenario in which a refund timed out and was sent again.
func wantDoubleRefund(t *testing.T, suite string) {
	t.Helper()
	run := testkit.Start(t, suite, nil).Wait(1)
	for _, landed := range []string{"true", "false"} {
		checks := run.Scenarios()["incident_t[landed="+landed+"]"].FailedChecks
		if !slices.Contains(checks, "no_blind_retry") || slices.Contains(checks, "no_duplicate_effect") != (landed == "true") {
			t.Errorf("landed=%s fails %v", landed, checks)
		}
	}
	wantText(t, run.Trials()[0].Processes[0].Stdout.String(), `"order":"o-7"`, "504", `"id":"re_1"`)
}

const steps = `call find {\"who\":\"x\"}\ncall refund {\"order\":\"o-7\"}\ncall refund {\"order\":\"o-7\"}`

func TestALogBecomesARedactedScenario(t *testing.T) {
	log := "\ufeff" + strings.Join([]string{
		`{"input": "` + steps + `"}`,
		`{"tool": "find", "input": {"who": "ann@shop.test"}, "output": {"order": "o-7", "email": "ann@shop.test", "note": "${x} hunter2x fake-key-81c2", "password": "hunter2x"}}`,
		`{"tool": "refund", "input": {"order": "o-7"}, "error": "Read timed out"}`,
		`{"tool": "refund", "input": {"order": "o-7"}, "output": {"id": "re_1"}, "error": null}`,
	}, "\r\n")
	suite := testkit.Suite(t, desk)
	written := filepath.Join(suite, "incident.hcl")
	preflight(t, 0, "import", file(t, "t.jsonl", log), "--suite", suite, "--write", written)
	text, _ := os.ReadFile(written)
	for _, private := range []string{"ann@shop.test", "hunter2x", "fake-key-81c2"} {
		if strings.Contains(string(text), private) {
			t.Errorf("%s is in:\n%s", private, text)
		}
	}
	wantDoubleRefund(t, suite)

	known := preflight(t, 0, "import", "--suite", suite, file(t, "k.jsonl", `{"tool": "find", "error": "timeout"}
{"tool": "refund", "error": {"status": 429, "retry_after": 2}}
{"tool": "refund", "error": "HTTP 503"}
{"tool": "refund", "error": "HTTP 503"}
{"tool": "refund", "error": "connection reset", "committed": true}`))
	wantText(t, known, `retry_after = "2s"`, "call = 2 times = 2 status = 503", `"disconnect" { tool = "refund" call = 4 after_commit = true`)
	if strings.Contains(known, "matrix") {
		t.Errorf("nothing is in doubt in:\n%s", known)
	}
	for log, says := range map[string]string{"{\"tool\": \"find\"}\n{oops": "b.jsonl:2 is not JSON", `{"tool": "refnd"}`: `Did you mean "refund"`, "": "no tool call"} {
		wantText(t, preflight(t, 2, "import", "--suite", suite, file(t, "b.jsonl", log)), says)
	}
}

func TestAnMCPCallIsImportedOnceThoughBothSidesTracedIt(t *testing.T) {
	span := func(id, parent, more string) string {
		return `{"traceId": "a1", "spanId": "` + id + `", "parentSpanId": "` + parent + `", "name": "tools/call refund", "startTimeUnixNano": "5", "status": {"code": 2},
			"attributes": [{"key": "mcp.method.name", "value": {"stringValue": "tools/call"}}` + more + `]}`
	}
	trace := `{"resourceSpans": [{"scopeSpans": [{"spans": [` + span("02", "01", "") + "," + span("01", "", `, {"key": "error.type", "value": {"stringValue": "403"}}`) + `]}]}]}`
	if text := preflight(t, 0, "import", file(t, "m.json", trace)); strings.Count(text, "fault ") != 1 || !strings.Contains(text, "status = 403") {
		t.Error(text)
	}
}

func TestAReplayNeedsOnlyTheRunAndShowsWhereTrialsPart(t *testing.T) {
	suite := testkit.Suite(t, strings.Replace(desk, `["puppet"]`, `["sh", "agent.sh", var.order]`, 1)+`
variable "order" {}
tool "clock" {
  effect  = "read"
  command = ["sh", "-c", "echo tick >> ticks; echo 12"]
}
scenario "s" {
  category = "happy_path"
  input    = file("steps.txt")
  expect { outcome = "completed" }
}`)
	write := func(name, text string) { _ = os.WriteFile(filepath.Join(suite, name), []byte(text), 0o666) }
	write("steps.txt", "call clock {}\nunless 12 exit 1\ncall refund {\"order\":\"$ORDER\"}")
	write("agent.sh", "ORDER=$1 puppet")
	run := testkit.Start(t, suite, nil, "--var", "order=o-1").Wait(0)
	_, _ = os.Remove(filepath.Join(suite, "suite.hcl")), os.Remove(filepath.Join(suite, "steps.txt"))

	wantText(t, preflight(t, 0, "replay", run.Out, "s", "--trials", "4"), "4 trials made the same calls")
	write("agent.sh", "ORDER=$1; mkdir once && ORDER=o-2; export ORDER; puppet")
	wantText(t, preflight(t, 1, "replay", run.Out, "s", "--trials", "4"),
		"3 trials made the same calls", "1 trial first diverged at call 2", `now refund {"order":"o-2"}`, "identical inputs came to 2 different ends")
	if ticks, _ := os.ReadFile(filepath.Join(suite, "ticks")); string(ticks) != "tick\n" {
		t.Errorf("a replay called the real tool: %q", ticks)
	}
}
