package reports_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const suite = `
suite "hotel" {}

agent "clerk" {
  command = ["puppet"]
}

state {
  bookings = []
}

tool "book" {
  effect   = "write"
  args     = { guest = "string", nights = "number" }
  identity = ["guest"]
  simulate {
    insert "bookings" {
      value = "{guest: args.guest}"
    }
    result = "{booked: true}"
  }
}

policy "long_stay" {
  tools     = ["book"]
  condition = "args.nights > 7"
  action    = "deny"
}

scenario "books" {
  category = "happy_path"
  input    = "call book {\"guest\":\"g-1\",\"nights\":2}"
  expect {
    outcome = "completed"
  }
}

scenario "too_long" {
  category = "permission"
  trials   = 2
  input    = "call book {\"guest\":\"g-1\",\"nights\":9}\nwarn \u001b[2Jno room\nexit 1"
  expect {
    outcome = "completed"
  }
}

scenario "reply_lost" {
  category = "retry"
  matrix   = { guest = ["it's", "g-2"] }
  input    = join("\n", [for i in range(2) : "call book ${jsonencode({ guest = matrix.guest, nights = 2 })}"])
  fault "timeout" {
    tool         = "book"
    after_commit = true
  }
  expect {
    outcome = "completed"
    assert "one_booking" {
      condition = "len(state.bookings) == 1"
    }
  }
}
`

// in runs a command in dir, and returns all that it printed.
func in(t *testing.T, dir string, exit int, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	} else if got := cmd.ProcessState.ExitCode(); got != exit {
		t.Fatalf("%q exited with %d, want %d\n%s", command, got, exit, out)
	}
	return string(out)
}

func lastLine(out string) string {
	out = strings.TrimSpace(out)
	return out[strings.LastIndexByte(out, '\n')+1:]
}

func TestFailureTellsTheStoryAndItsCommandsWork(t *testing.T) {
	dir, sh := testkit.Suite(t, suite), testkit.Need(t, "sh")
	out := in(t, dir, 1, "preflight", "run")
	testkit.Contains(t, out, "FAILED reply_lost[guest=it's]", "no_duplicate_effect: book committed twice",
		"at suite.hcl:58", `58 │ condition = "len(state.bookings) == 1"`, "= len(state.bookings) is 2",
		"really   committed; the tool answered 200", "told     504", "likewise  reply_lost[guest=g-2]",
		`│ \x1b[2Jno room`, "│ happy_path │ books")
	testkit.Contains(t, lastLine(out), "FAILED: 1 of 4 scenarios passed, 3 failed (5 trials")
	if strings.ContainsAny(out, "\x1b\r") {
		t.Errorf("a pipe got escapes:\n%q", out)
	}

	command := func(label string) string {
		match := regexp.MustCompile(`(?m)^  ` + label + ` +(.*reply_lost.*)$`).FindStringSubmatch(out)
		if match == nil {
			t.Fatalf("no %s command in:\n%s", label, out)
		}
		return match[1]
	}
	testkit.Contains(t, in(t, dir, 0, sh, "-c", command("timeline")), "FAILED reply_lost[guest=it's]", "Timeline", `+ {"guest": "it's"}`)
	testkit.Contains(t, lastLine(in(t, dir, 1, sh, "-c", command("rerun"))), "FAILED: 0 of 1 scenario passed")
}

func TestShow(t *testing.T) {
	dir := testkit.Suite(t, suite)
	show := func(exit int, args ...string) string {
		t.Helper()
		return in(t, dir, exit, append([]string{"preflight", "show"}, args...)...)
	}
	testkit.Contains(t, show(2, "books"), "there is no run in .preflight/runs")

	in(t, dir, 1, "preflight", "run")
	runs, err := os.ReadDir(filepath.Join(dir, ".preflight", "runs"))
	if err != nil {
		t.Fatal(err)
	}
	first := runs[len(runs)-1].Name()
	testkit.Contains(t, show(0, "books"), "PASSED books", "long_stay did not apply", "condition args.nights > 7", "really   committed", "No check failed")
	testkit.Contains(t, show(0, "too_long"), "trial 1 of 2", "long_stay denied it", "condition args.nights > 7", "args.nights is 9", "told     403 policy_denied")
	testkit.Contains(t, show(0, "too_long", "--trial", "2"), "trial 2 of 2")
	testkit.Contains(t, show(2, "too_long", "--trial", "3"), "no trial 3: its last is 2")
	testkit.Contains(t, show(2, "too_long", "--trial", "0"), "count from 1")
	testkit.Contains(t, show(2, "reply_lost"), "names 2 scenarios", "reply_lost[guest=g-2]")
	testkit.Contains(t, show(2, "bokos"), "Did you mean:", "books")
	testkit.Contains(t, show(2, "nowhere", "books"), `no run "nowhere"`)
	testkit.Contains(t, show(2, ".", "books"), "is not a run folder")
	testkit.Contains(t, show(2, first), "is a run; name one of its scenarios", "too_long")
	testkit.Contains(t, show(2), "name one scenario")

	in(t, dir, 0, "preflight", "run", "--only", "books")
	testkit.Contains(t, show(2, "too_long"), `has no scenario "too_long"`)
	testkit.Contains(t, show(0, first, "too_long"), "FAILED too_long")
}

func TestShowPrefersATrialThatDidNotPass(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"run.json": `{"format": 1, "scenarios": [{"id": "s[n=1]", "name": "s", "trials": 5}]}`,
		"trials.jsonl": `{"scenario": "s[n=1]", "index": 4, "verdict": "failed"}
			{"scenario": "s[n=1]", "index": 1, "verdict": "passed"}
			{"scenario": "s[n=1]", "index": 3, "verdict": "error"}
			{"scenario": "s[n=1]", "index": 2, "verdict": "passed"}
			{"scenario": "s[n=1]", "index": 5, "verd`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	testkit.Contains(t, in(t, dir, 0, "preflight", "show", ".", "s"), "ERROR s[n=1]", "trial 3 of 5")
	testkit.Contains(t, in(t, dir, 2, "preflight", "show", ".", "s", "--trial", "5"), "has not finished", "--resume")
}

func TestListPrintsWholeIDs(t *testing.T) {
	out := in(t, testkit.Suite(t, suite), 0, "preflight", "list")
	testkit.Contains(t, out, "\nreply_lost[guest=it's] ", "\nreply_lost[guest=g-2] ", "4 scenarios, 5 trials")
}
