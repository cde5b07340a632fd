package history_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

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
