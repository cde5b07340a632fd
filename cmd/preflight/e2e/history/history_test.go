package history_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/history"
	"github.com/preflight/preflight/reports/history/historytest"
)

func TestNamesTheCommitThatBrokeAScenario(t *testing.T) {
	dir, commits := breakAgent(t)
	testkit.Contains(t, preflight(t, dir, 0, "history"), ".FF  books[", "...  greets", " at "+commits[1][:7]+" (2 runs); last passed ", " at "+commits[0][:7]+"; the agent", "cost            unknown")
	one := preflight(t, dir, 0, "history", "books")
	if testkit.Contains(t, one, ".FF  books[", commits[2][:7], "aborted"); strings.Contains(one, "greets") {
		t.Errorf("another scenario is shown:\n%s", one)
	}

	text := preflight(t, dir, 0, "history", "--json", "--last", "1")
	var got struct {
		Runs   []struct{ Cost *float64 }
		Tracks []struct {
			Scenarios []struct {
				Strip   []string
				Failing struct {
					First struct{ Commit string } `json:"first_failed"`
					Good  struct{ Commit string } `json:"last_passed"`
				}
			}
		}
	}
	testkit.Must(t, json.Unmarshal([]byte(text), &got))
	if s := got.Tracks[0].Scenarios[0]; len(got.Runs) != 1 || got.Runs[0].Cost != nil || fmt.Sprint(s.Strip) != "[failed]" || s.Failing.First.Commit != commits[1] || s.Failing.Good.Commit != commits[0] {
		t.Error(text)
	}
	testkit.Must(t, os.Remove(filepath.Join(dir, ".preflight", "runs", history.File)))
	for _, more := range []string{"--json", "--rebuild"} {
		if again := preflight(t, dir, 0, "history", "--json", "--last", "1", more); again != text {
			t.Errorf("with %s after the index was deleted:\n%s", more, again)
		}
	}
	testkit.Contains(t, preflight(t, dir, 2, "history", "boks"), `matches "boks"`)
	testkit.Contains(t, preflight(t, dir, 2, "history", "--suite", "motel"), `it has "hotel"`)
}

func TestMistakes(t *testing.T) {
	dir := t.TempDir()
	run := historytest.Write(t, t.TempDir(), historytest.Run{Scenarios: map[string]string{"a": "p"}})
	testkit.Contains(t, preflight(t, dir, 0, "history"), "There is no run in .preflight/runs")
	testkit.Contains(t, preflight(t, dir, 0, "history", "--json"), `"runs": []`)
	testkit.Contains(t, preflight(t, dir, 2, "history", "--last", "0"), "--last cannot be 0")
	testkit.Contains(t, preflight(t, dir, 2, "history", "--runs", "typo"), `there is no folder "typo"`)
	testkit.Contains(t, preflight(t, dir, 2, "history", "--runs", run), "is one run's folder")
	testkit.Contains(t, preflight(t, dir, 2, "dashboard", "--listen", "8470"), "is no address")
	// The folder is missing too, so nothing is bound even if the refusal were lost.
	testkit.Contains(t, preflight(t, dir, 2, "dashboard", "--runs", "typo", "--listen", "0.0.0.0:0"), "set "+tokenVariable)
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestTerminalShowsGapsFlakinessAndDamage(t *testing.T) {
	runs := t.TempDir()
	for night, letter := range []string{"p", "f", "-", "p", "f"} {
		historytest.Write(t, runs, historytest.Run{Night: night, Scenarios: map[string]string{"a\x1b[2J": letter}, Cost: float64(night % 3)})
	}
	testkit.Must(t, os.WriteFile(filepath.Join(historytest.Write(t, runs, historytest.Run{Night: 9}), "run.json"), []byte("{"), 0o666))
	testkit.Contains(t, preflight(t, runs, 0, "history", "--runs", "."), `.F_.F  a\x1b[2J  flaky`, "verdict flipped in 3 of 4 runs", "?█?█  1.0000", "Cannot be read", "20250110-020000")
}

func TestProcessesShareTheIndex(t *testing.T) {
	runs := t.TempDir()
	historytest.Nights(t, runs, 25, 40)
	want := preflight(t, runs, 0, "history", "--runs", ".", "--json", "--index-dir", t.TempDir())
	if _, err := os.Stat(filepath.Join(runs, history.File)); err == nil {
		t.Error("--index-dir left an index with the runs")
	}
	for _, damage := range []string{"", "not a database, and long enough to have a header"} {
		testkit.Must(t, os.WriteFile(filepath.Join(runs, history.File), []byte(damage), 0o666))
		var all errgroup.Group
		for range 4 {
			all.Go(func() error {
				if got, err := exec.Command("preflight", "history", "--runs", runs, "--json").CombinedOutput(); err != nil || string(got) != want {
					return errors.Join(err, fmt.Errorf("it printed %.500s", got))
				}
				return nil
			})
		}
		testkit.Must(t, all.Wait())
	}
}

func TestDashboardFollowsARunThatIsKilledAndResumed(t *testing.T) {
	runs, gate := t.TempDir(), filepath.Join(t.TempDir(), "open")
	suite := testkit.Suite(t, `
suite "hotel" {}
agent "clerk" { command = ["sh", "-c", "$(PREFLIGHT_INPUT)"] }
scenario "a" {
  category = "happy_path"
  input    = "true"
  expect { outcome = "completed" }
}
scenario "b" {
  category = "happy_path"
  input    = "while [ ! -e '`+gate+`' ] && [ -d '`+runs+`' ]; do sleep 0.1; done"
  expect { outcome = "completed" }
}`)
	address := serve(t, runs, tokenVariable+"=open-sesame\n")
	shows := func(path string, parts ...string) {
		t.Helper()
		testkit.Eventually(t, path+" shows "+parts[0], func() bool {
			_, body := get(t, address+path, "open-sesame")
			return strings.Contains(body, parts[0])
		})
		_, body := get(t, address+path, "open-sesame")
		testkit.Contains(t, body, parts...)
	}
	if status, _ := get(t, address+"/metrics", ""); status != http.StatusUnauthorized {
		t.Errorf("without the token: %d", status)
	}
	shows("/", "No runs yet")

	out := filepath.Join(runs, "night")
	run := testkit.Start(t, suite, nil, "--out", out)
	shows("/runs", "1 passed, 1 not finished", ">unfinished<")
	testkit.Must(t, run.Cmd.Process.Kill())
	run.Wait(-1)
	shows("/", "No run has finished yet")

	testkit.Must(t, os.WriteFile(gate, nil, 0o666))
	testkit.Start(t, suite, nil, "--resume", out).Wait(0)
	shows("/", "runs/night/report.html", "The latest run passed")
	shows("/runs/night/report.html", "Preflight acceptance report")
	shows("/metrics", `preflight_last_run_passed{schedule="",suite="hotel"} 1`)

	folder, err := record.Open(out)
	testkit.Must(t, err)
	_, digest, err := folder.Evidence()
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(filepath.Join(out, record.SignOffFile), fmt.Appendf(nil, `{"digest":%q,"decision":"approved"}`, digest), 0o666))
	shows("/runs", "signed off")
	testkit.Must(t, os.RemoveAll(out))
	shows("/", "No runs yet")
}
