package dashboard_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/dashboard"
	"github.com/preflight/preflight/reports/history"
	"github.com/preflight/preflight/reports/history/historytest"
)

// writeRun writes a run of the scenario a, with a report, that many seconds into one minute.
func writeRun(t *testing.T, runs, id string, second int, trials string) *record.Folder {
	t.Helper()
	dir := historytest.Write(t, runs, historytest.Run{Scenarios: map[string]string{"a": trials}, Edit: func(m *record.Manifest) {
		m.RunID, m.Started = id, m.Started.Add(time.Duration(second)*time.Second)
	}})
	must(t, os.WriteFile(filepath.Join(dir, record.HTMLReport), nil, 0o666))
	folder, err := record.Open(dir)
	must(t, err)
	return folder
}

func TestCompareChoosesRuns(t *testing.T) {
	runs := t.TempDir()
	has(t, serve(t, dashboard.Options{Index: history.Index{Runs: runs}})(200, "GET /compare"), "It takes two runs")
	must(t, os.Rename(writeRun(t, runs, "one", 1, "p").Dir, filepath.Join(runs, "renamed")))
	writeRun(t, runs, "two", 2, "p")
	writeRun(t, runs, "three", 3, "f")
	writeRun(t, runs, "four", 4, "p-")
	historytest.Write(t, runs, historytest.Run{Scenarios: map[string]string{"z": "p"}, Edit: func(m *record.Manifest) { m.RunID, m.Suite = "other", "travel" }})
	ask := serve(t, dashboard.Options{Index: history.Index{Runs: runs}})
	has(t, ask(200, "GET /runs"), "02:00:02", "02:00:03", `"id">one</code> in <code class="id">renamed<`, `href="compare?new=two"`)
	has(t, ask(200, "GET /compare"), `"two" selected`, `"three" selected`, "The new run regressed", "trial?id=a&amp;run=two", "!Swap them")
	has(t, ask(200, "GET /compare?new=two"), `"renamed" selected`, "No regression", "clerk has no git commit")
	has(t, ask(200, "GET /compare?old=three&new=one"), "Fixed", "Swap them")
	has(t, ask(200, "GET /compare?new=four"), "The new run has not finished", "!verdict passed")
	has(t, ask(200, "GET /compare?new=one"), "no earlier finished run", "!No regression")
	has(t, ask(422, "GET /compare?old=other&new=two"), "shares no scenario", "!No regression")
}

func TestCompareWithoutAFolder(t *testing.T) {
	top := t.TempDir()
	runs := filepath.Join(top, "runs")
	baseline, err := reports.NewBaseline(writeRun(t, top, "main", 1, "p"))
	must(t, err)
	must(t, baseline.Keep(writeRun(t, runs, "branch", 2, "f")))
	must(t, os.WriteFile(filepath.Join(writeRun(t, runs, "damaged", 3, "p").Dir, record.TrialsFile), []byte("oops\n"), 0o666))
	ask := serve(t, dashboard.Options{Index: history.Index{Runs: runs}})
	has(t, ask(200, "GET /compare?old=main&new=branch"), "kept of it as its baseline", "The new run regressed", "New trial", "!Old trial")
	has(t, ask(404, "GET /compare?old=pruned&new=branch"), "The run pruned is not in", `"branch" selected`, "!regress")
	has(t, ask(404, "GET /compare?old=branch&new=..%2Fmain"), "is not in", "!regress")
	has(t, ask(404, "GET /compare?old=branch&new=damaged"), "trials.jsonl:1 is damaged")
}

func TestATrialLinkLeadsToTheFirstFailure(t *testing.T) {
	index := history.Index{Runs: t.TempDir()}
	writeRun(t, index.Runs, "one", 1, "ppf")
	must(t, index.Update(t.Context()))
	for id, want := range map[string]string{"a": "runs/one/report.html#trial/3/a", "b": "runs/one/report.html"} {
		w := httptest.NewRecorder()
		dashboard.New(t.Context(), dashboard.Options{Index: index}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost/trial?run=one&id="+id, nil))
		if got := w.Header().Get("Location"); got != want || w.Code != http.StatusFound {
			t.Errorf("%d to %q, want %q", w.Code, got, want)
		}
	}
}
