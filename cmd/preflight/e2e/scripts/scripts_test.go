// Package scripts_test runs every testscript file under testdata against the built binary, side by side.
// Run one with -run TestScripts/FOLDER/NAME. Those in testdata/integration need "make integration".
//
// Besides testscript's own commands, a script has those in [commands], and the programs preflight and puppet.
// $ROOT is the checkout, and $SUITES holds the suites that scripts share.
package scripts_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// commands holds the harness's own commands. A file with more adds them in its init.
var commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"await":    await,
	"capture":  capture,
	"exits":    exits,
	"holds":    holds,
	"json":     jsonHolds,
	"need":     need,
	"repeat":   repeat,
	"replace":  replace,
	"says":     says,
	"scenario": scenario,
	"pick":     pick,
	"ran":      ran,
	"verdict":  verdict,
}

func TestScripts(t *testing.T) {
	folders, err := os.ReadDir("testdata")
	testkit.Must(t, err)
	for _, folder := range folders {
		if name := folder.Name(); folder.IsDir() && name != "integration" && name != "suites" {
			t.Run(name, func(t *testing.T) { runScripts(t, name) })
		}
	}
	if loose, _ := filepath.Glob("testdata/*.txtar"); len(loose) > 0 {
		t.Run("unsorted", func(t *testing.T) { runScripts(t, ".") })
	}
}

var goCache = sync.OnceValues(exec.Command("go", "env", "GOCACHE").Output)

func runScripts(t *testing.T, folder string) {
	t.Parallel()
	testkit.Preflight(t, 0, nil, "version") // for go test's cache, which learns of the sources there
	suites, err := filepath.Abs("testdata/suites")
	testkit.Must(t, err)
	cache, err := goCache()
	testkit.Must(t, err)
	testscript.Run(t, testscript.Params{Dir: filepath.Join("testdata", folder), RequireUniqueNames: true, Cmds: commands, Setup: func(env *testscript.Env) error {
		env.Setenv("ROOT", testkit.Root())
		env.Setenv("PREFLIGHT_ISOLATION", os.Getenv("PREFLIGHT_ISOLATION"))
		env.Setenv("SUITES", suites)
		env.Setenv("GOCACHE", strings.TrimSpace(string(cache))) // for agents written in Go
		env.Values[scriptKey{}] = env.T()
		return nil
	}})
}

// exits CODE PROGRAM [ARG...] is exec, for a program that must exit with that code.
func exits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
}

// need PROGRAM skips the script if the program is missing, or fails it in CI.
func need(ts *testscript.TestScript, _ bool, args []string) {
	for _, program := range args {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
			ts.Fatalf("%v", err)
		} else if err != nil {
			ts.Value(scriptKey{}).(testscript.T).Skip(err)
		}
	}
}

type scriptKey struct{}

// verdict RUN SCENARIO VERDICT [CHECK...] wants that verdict in the run's report.json, from exactly those checks.
func verdict(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 3 {
		ts.Fatalf("usage: verdict RUN SCENARIO VERDICT [CHECK...]")
	}
	var report struct{ Scenarios []testkit.Scenario }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(filepath.Join(args[0], record.JSONReport))), &report))
	i := slices.IndexFunc(report.Scenarios, func(s testkit.Scenario) bool { return s.ID == args[1] })
	if i < 0 {
		ts.Fatalf("%s has no scenario %s", args[0], args[1])
	}
	got := report.Scenarios[i]
	if slices.Sort(got.FailedChecks); got.Verdict != args[2] || !slices.Equal(got.FailedChecks, slices.Sorted(slices.Values(args[3:]))) {
		ts.Fatalf("%s is %s %v, want %s %v", got.ID, got.Verdict, got.FailedChecks, args[2], args[3:])
	}
}

// ran SCENARIO... wants the run that has just printed its report to have finished exactly these trials, in this order.
func ran(ts *testscript.TestScript, neg bool, args []string) {
	capture(ts, neg, []string{"RUN", "stdout", `^Report: (.*).report\.html$`})
	var got []string
	for trial, err := range (&record.Folder{Dir: ts.MkAbs(ts.Getenv("RUN"))}).Trials() {
		ts.Check(err)
		got = append(got, trial.Scenario)
	}
	if !slices.Equal(got, args) {
		ts.Fatalf("ran %q", got)
	}
}
