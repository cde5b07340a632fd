package history

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/history/historytest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func current(t *testing.T, x Index) *History {
	t.Helper()
	must(t, x.Update(t.Context()))
	h, err := x.Load(t.Context(), historytest.Epoch)
	must(t, err)
	return h
}

func night(t *testing.T, x Index, n int, trials string) string {
	t.Helper()
	return historytest.Write(t, x.Runs, historytest.Run{Night: n, Scenarios: map[string]string{"a": trials}})
}

func letters(marks []Mark) (text string) {
	for _, mark := range marks {
		text += string("_-spfeb"[mark.Plain()])
	}
	return text
}

func wantStrip(t *testing.T, x Index, want string) {
	t.Helper()
	if got := letters(current(t, x).Tracks[0].Scenarios()[0].Marks); got != want {
		t.Errorf("the strip is %s, want %s", got, want)
	}
}

func execute(t *testing.T, x Index, statement string) {
	t.Helper()
	must(t, x.open(t.Context(), func(db *sql.DB) error { _, err := db.Exec(statement); return err }))
}

func TestFollowsTheFolders(t *testing.T) {
	x := Index{Runs: filepath.Join(t.TempDir(), "odd ?#%20 name")}
	first := night(t, x, 0, "p")
	second := night(t, x, 1, "f-")
	must(t, os.WriteFile(filepath.Join(second, "report.json"), []byte(`{"verdict":"passed"}`), 0o666))
	wantStrip(t, x, "p-")
	night(t, x, 1, "ff")
	night(t, x, 2, "e")
	wantStrip(t, x, "pfe")
	must(t, os.RemoveAll(first))
	wantStrip(t, x, "fe")
	if files, _ := os.ReadDir(second); len(files) != 3 {
		t.Errorf("the run's folder now holds %v", files)
	}
	must(t, os.Remove(filepath.Join(x.Runs, File)))
	wantStrip(t, x, "fe")
}

func TestReadsAnUnchangedFolderOnlyToRebuild(t *testing.T) {
	x := Index{Runs: t.TempDir()}
	night(t, x, 0, "p")
	current(t, x)
	execute(t, x, "UPDATE runs SET problem = 'planted'")
	if h := current(t, x); len(h.Damaged) != 1 {
		t.Error("it was read again")
	}
	must(t, x.Rebuild(t.Context()))
	wantStrip(t, x, "p")
}

func TestRebuildsACorruptIndex(t *testing.T) {
	for name, damage := range map[string]func(*testing.T, Index){
		"not a database": func(t *testing.T, x Index) { must(t, os.WriteFile(x.path(), bytes.Repeat([]byte("junk"), 999), 0o666)) },
		"cut short":      func(t *testing.T, x Index) { must(t, os.Truncate(x.path(), 5000)) },
		"a table lost":   func(t *testing.T, x Index) { execute(t, x, "DROP TABLE scenarios") },
		"a row mangled":  func(t *testing.T, x Index) { execute(t, x, "UPDATE runs SET run = '{'") },
	} {
		t.Run(name, func(t *testing.T) {
			x := Index{Runs: t.TempDir()}
			night(t, x, 0, "f")
			current(t, x)
			damage(t, x)
			wantStrip(t, x, "f")
		})
	}
}

func TestMigrations(t *testing.T) {
	x := Index{Runs: t.TempDir()}
	night(t, x, 0, "p")
	current(t, x)
	upgrade := func(step string) error {
		return x.open(t.Context(), func(db *sql.DB) error {
			if err := migrate(t.Context(), db, x.path(), append(slices.Clone(migrations), step)); err != nil {
				return err
			}
			return db.QueryRow("SELECT added FROM runs").Scan(new(int))
		})
	}
	const step = "ALTER TABLE runs ADD added INTEGER DEFAULT 7;"
	if upgrade(step+"nonsense") == nil {
		t.Fatal("a broken migration went through")
	}
	must(t, upgrade(step)) // which it could not, had half of the broken one stayed

	before, err := os.ReadFile(x.path())
	must(t, err)
	for _, err := range []error{x.Check(t.Context()), x.Update(t.Context()), x.Rebuild(t.Context())} {
		if err == nil || !strings.Contains(err.Error(), "from a newer Preflight") {
			t.Errorf("got %v", err)
		}
	}
	if after, _ := os.ReadFile(x.path()); !bytes.Equal(before, after) {
		t.Error("the newer database was changed")
	}
}

func TestADamagedFolderHidesNoOther(t *testing.T) {
	x := Index{Runs: t.TempDir()}
	night(t, x, 0, "p")
	must(t, os.WriteFile(filepath.Join(night(t, x, 1, "p"), "trials.jsonl"), []byte("oops\n"), 0o666))
	must(t, os.Remove(filepath.Join(night(t, x, 2, "p"), "run.json")))
	must(t, os.Mkdir(filepath.Join(x.Runs, "notes"), 0o777))
	h := current(t, x)
	if len(h.Runs) != 1 || len(h.Damaged) != 2 || !strings.Contains(h.Damaged[0].Problem, "trials.jsonl:1 is damaged") {
		t.Errorf("%d runs, and %v", len(h.Runs), h.Damaged)
	}
	night(t, x, 1, "f")
	wantStrip(t, x, "pf")
}

func TestReadsAFolderThatARunnerHolds(t *testing.T) {
	x := Index{Runs: t.TempDir()}
	folder, err := record.Open(night(t, x, 0, "-"))
	must(t, err)
	writer, err := folder.Resume()
	must(t, err)
	defer writer.Close()
	wantStrip(t, x, "-")
	must(t, writer.Append(&record.Trial{Scenario: "a", Index: 1, Result: record.Result{Verdict: record.Passed}}))
	wantStrip(t, x, "p")
}
