package temporal_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestMain(m *testing.M) {
	// A developer's own settings must never take a test to a real server.
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TEMPORAL_") {
			_ = os.Unsetenv(name)
		}
	}
	// These tests mostly wait, so more than one a core can overlap. -parallel still overrides this.
	if os.Setenv("TEMPORAL_CONFIG_FILE", os.DevNull) != nil || flag.Set("test.parallel", "4") != nil {
		os.Exit(1)
	}
	testkit.Main(m)
}

const idle = `
agent "a" { command = ["puppet"] }
scenario "idle" {
  category = "happy_path"
  expect { outcome = "completed" }
}`

func TestMistakesAreSaidBeforeAnythingRuns(t *testing.T) {
	suite, nobody := testkit.Suite(t, idle), testkit.FreeAddress(t)
	for says, args := range map[string][]string{
		"cannot reach Temporal at " + nobody: {"--temporal", nobody},
		"--temporal needs a server":          {"--temporal", ""},
		"--temporal-queue needs a server":    {"--temporal-queue", "q"},
		"--worker-timeout cannot be 1s":      {"--temporal", nobody, "--worker-timeout", "1s"},
		"cannot go with --temporal":          {"--temporal", nobody, "--record", t.TempDir()},
	} {
		run := testkit.Start(t, suite, nil, args...).Wait(2)
		if _, err := os.Stat(run.Out); err == nil || !strings.Contains(run.Stderr, says) {
			t.Errorf("%v made a folder, or said: %s", args, run.Stderr)
		}
	}
	for says, args := range map[string][]string{
		"cannot reach Temporal at " + nobody: {suite},
		"there is no suite":                  {filepath.Join(suite, "typo")},
		"--parallel cannot be 0":             {suite, "--parallel", "0"},
	} {
		worker := exec.Command("preflight", append([]string{"worker", "--temporal", nobody}, args...)...)
		if said, _ := worker.CombinedOutput(); worker.ProcessState.ExitCode() != 2 || !strings.Contains(string(said), says) {
			t.Errorf("%v: %s: %s", args, worker.ProcessState, said)
		}
	}
}

func TestALocalRunIgnoresTemporalsVariables(t *testing.T) {
	testkit.Start(t, testkit.Suite(t, idle), []string{"TEMPORAL_ADDRESS=" + testkit.FreeAddress(t)}).Wait(0)
}
