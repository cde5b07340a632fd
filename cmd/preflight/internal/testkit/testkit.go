// Package testkit drives the built binary in tests.
package testkit

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/preflight/preflight/engine/record"
)

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..", "..")
}

// Main builds preflight and puppet, puts them on PATH, and runs the tests. Call it from TestMain.
func Main(m *testing.M) { MainParallel(m, 8) }

// MainParallel is Main with its own default for -parallel. Tests mostly wait, so one a core is too few.
func MainParallel(m *testing.M, parallel int) {
	_ = flag.Set("test.parallel", fmt.Sprint(parallel))
	if err := build(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// build shares one folder between the test packages, so that only the first has to link.
func build() error {
	bin := filepath.Join(Root(), "bin", "test")
	if err := os.MkdirAll(bin, 0o777); err != nil {
		return err
	}
	lock := flock.New(bin + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	// These are the settings of make build, so the tests run what ships and reuse what it compiled.
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", bin, "./cmd/preflight", "./cmd/preflight/internal/testkit/puppet")
	build.Dir, build.Env = Root(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	// A developer's own tokens must never take a test to a real service.
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		for _, prefix := range []string{"SLACK_", "PREFLIGHT_VAR_", "OPENAI_", "ANTHROPIC_", "OTEL_", "GITHUB_ACTIONS"} {
			if strings.HasPrefix(name, prefix) {
				_ = os.Unsetenv(name)
			}
		}
	}
	// Most tests exchange files with their agents. Those of isolation set their own level.
	_ = os.Setenv("PREFLIGHT_ISOLATION", "none")
	return os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// touchSources makes go test's cache depend on the binary's sources, which the tests do not import.
var touchSources = sync.OnceFunc(func() {
	for _, dir := range []string{"cmd", "spec", "engine", "approvals", "reports"} {
		_ = filepath.Walk(filepath.Join(Root(), dir), func(string, os.FileInfo, error) error { return nil })
	}
})

// Need returns the path of a program. Without it the test is skipped, or fails in CI.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return path
}

// Isolated is the variable that gives a run the default isolation, which [Main] turns off.
const Isolated = "PREFLIGHT_ISOLATION="

// WantIsolated fails the test in CI unless the trial was fully isolated. Other machines may offer less.
func WantIsolated(t testing.TB, trial *record.Trial) {
	t.Helper()
	if trial.Isolation != record.FullIsolation && os.Getenv("CI") != "" {
		t.Errorf("the isolation of %s is %q", trial.Scenario, trial.Isolation)
	}
}

// Suite writes HCL to a new folder and returns the folder.
func Suite(t testing.TB, hcl string) string {
	t.Helper()
	dir := t.TempDir()
	Must(t, os.WriteFile(filepath.Join(dir, "suite.hcl"), []byte(hcl), 0o666))
	return dir
}

// Eventually waits until the condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Preflight runs the binary with env added, fails the test unless it exits with the code, and returns all that it printed.
func Preflight(t testing.TB, exit int, env []string, args ...string) string {
	t.Helper()
	touchSources()
	cmd := exec.Command("preflight", args...)
	cmd.Env = append(os.Environ(), env...)
	out, _ := cmd.CombinedOutput()
	if code := cmd.ProcessState.ExitCode(); code != exit {
		t.Fatalf("preflight %v: exit %d, want %d\n%s", args, code, exit, out)
	}
	return string(out)
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Contains fails the test unless the text has every part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// A Run is one "preflight run".
type Run struct {
	Cmd *exec.Cmd
	Out string // the run's folder
	// These are set by Wait.
	Exit           int
	Stdout, Stderr string

	t              testing.TB
	stdout, stderr bytes.Buffer
}

// Start begins "preflight run SUITE ARGS", with env added. Unless args name
// a folder with --out or --resume, the run gets a new one.
func Start(t testing.TB, suite string, env []string, args ...string) *Run {
	t.Helper()
	touchSources()
	r := &Run{t: t}
	if i := slices.IndexFunc(args, func(a string) bool { return a == "--out" || a == "--resume" }); i >= 0 {
		r.Out = args[i+1]
	} else {
		r.Out = filepath.Join(t.TempDir(), "run")
		args = append(slices.Clone(args), "--out", r.Out)
	}
	r.Cmd = exec.Command("preflight", append([]string{"run", suite}, args...)...)
	r.Cmd.Env = append(os.Environ(), env...)
	r.Cmd.Stdout, r.Cmd.Stderr, r.Cmd.WaitDelay = &r.stdout, &r.stderr, 5*time.Second
	Must(t, r.Cmd.Start())
	t.Cleanup(func() {
		if r.Cmd.ProcessState == nil {
			_ = r.Cmd.Process.Kill()
			_ = r.Cmd.Wait()
		}
	})
	return r
}

// Finished returns the run in a folder that some other command wrote.
func Finished(t testing.TB, dir string) *Run { return &Run{t: t, Out: dir} }

// Wait waits for the run to end, and fails the test unless it exits with the code (-1 for killed).
func (r *Run) Wait(exit int) *Run {
	r.t.Helper()
	stuck := time.AfterFunc(4*time.Minute, func() { _ = r.Cmd.Process.Kill() })
	defer stuck.Stop()
	_ = r.Cmd.Wait()
	r.Exit, r.Stdout, r.Stderr = r.Cmd.ProcessState.ExitCode(), r.stdout.String(), r.stderr.String()
	if r.Exit != exit {
		r.t.Fatalf("exit %d, want %d\n%s\n%s", r.Exit, exit, r.Stdout, r.Stderr)
	}
	return r
}

// Signal sends the signal, and returns r so that a Wait can follow.
func (r *Run) Signal(signal os.Signal) *Run {
	r.t.Helper()
	Must(r.t, r.Cmd.Process.Signal(signal))
	return r
}

// AwaitParked waits until a trial's agent has left and the trial waits for a decision.
func (r *Run) AwaitParked() {
	r.t.Helper()
	Eventually(r.t, "the trial is parked", func() bool { return strings.Contains(Read(r.Out, "parked.jsonl"), "\n") })
}

// ByScenario returns each scenario's last trial.
func (r *Run) ByScenario() map[string]*record.Trial {
	trials := map[string]*record.Trial{}
	for _, trial := range r.Trials() {
		trials[trial.Scenario] = trial
	}
	return trials
}

// Trials returns the trials that have finished so far.
func (r *Run) Trials() []*record.Trial {
	r.t.Helper()
	var trials []*record.Trial
	for trial, err := range (&record.Folder{Dir: r.Out}).Trials() {
		Must(r.t, err)
		trials = append(trials, trial)
	}
	return trials
}

// A Scenario is what the contract promises of a scenario in report.json.
type Scenario struct {
	ID, Name, Category, Verdict string
	Trials, Passed              int
	Outcomes                    map[string]int
	FailedChecks                []string `json:"failed_checks"`
}

// Scenarios returns the scenarios of report.json by id.
func (r *Run) Scenarios() map[string]Scenario {
	r.t.Helper()
	var report struct{ Scenarios []Scenario }
	data, err := os.ReadFile(filepath.Join(r.Out, "report.json"))
	if err == nil {
		err = json.Unmarshal(data, &report)
	}
	Must(r.t, err)
	byID := map[string]Scenario{}
	for _, s := range report.Scenarios {
		byID[s.ID] = s
	}
	return byID
}
