//go:build linux

// Package durability_test kills runs, fills their disks and runs them long, and checks that nothing is lost or left behind.
package durability_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine"
)

func TestMain(m *testing.M) {
	engine.Supervise() // the soak's engine runs in this process, and isolates its agents
	testkit.Main(m)
}

const shell = `agent "sh" { command = ["sh", "-c", "$(PREFLIGHT_INPUT)"] }` + "\n"

func scenario(name, script, more string) string {
	return fmt.Sprintf("scenario %q {\ncategory = \"failure\"\ninput = %q\n%s\nexpect { outcome = \"completed\" }\n}\n", name, script, more)
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

func empty(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return len(entries) == 0
}

// contents returns every file below dir, by its path from there.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	testkit.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = testkit.Read(dir, path)
		}
		return err
	}))
	return files
}

func alive(pid string) bool {
	stat := testkit.Read("/proc", pid, "stat")
	return stat != "" && !strings.Contains(stat, ") Z")
}

// mentioning returns the living processes with the text in their command line or environment.
func mentioning(text string) (pids []string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid := entry.Name(); strings.Contains(testkit.Read("/proc", pid, "cmdline")+testkit.Read("/proc", pid, "environ"), text) && alive(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// wantEachOnce checks that the folder and its report have n passed trials of the scenario "s".
func wantEachOnce(t *testing.T, run *testkit.Run, n int) {
	t.Helper()
	trials, seen := run.Trials(), map[int]bool{}
	for _, trial := range trials {
		seen[trial.Index] = true
	}
	if s := run.Scenarios()["s"]; len(trials) != n || len(seen) != n || s.Trials != n || s.Passed != n {
		t.Errorf("want %d trials; the folder has %d, %d of them distinct, and the report %+v", n, len(trials), len(seen), s)
	}
}
