//go:build bench && linux

// Package speed_test measures the built binary beside its floors. Run it with make bench; docs/contributing.md has the method.
package speed_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// binary is the program that is measured. Unless PREFLIGHT_BIN gives another's absolute path, it is built from this tree.
var binary = cmp.Or(os.Getenv("PREFLIGHT_BIN"), "preflight")

func TestMain(m *testing.M) { testkit.Main(m) }

// A sample is what one run of a program took.
type sample struct {
	seconds float64
	mib     float64 // peak resident memory
}

// timed runs a program that must succeed, with the environment that an agent gets.
func timed(b *testing.B, stdin string, args ...string) sample {
	b.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Env = strings.NewReader(stdin), []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir()}
	began := time.Now()
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%v: %v\n%s", args, err, out)
	}
	return sample{time.Since(began).Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}

// run runs a suite that must pass, evidence and reports included, and returns its folder too.
func run(b *testing.B, suite string, args ...string) (sample, string) {
	b.Helper()
	out := filepath.Join(b.TempDir(), "run")
	return timed(b, "", slices.Concat([]string{binary, "run", suite, "--out", out}, args)...), out
}

func running(b *testing.B, hcl string, args ...string) func() sample {
	suite := testkit.Suite(b, hcl)
	return func() sample { s, _ := run(b, suite, args...); return s }
}

// inTurn takes turns between the measurements, so that a change in the machine's pace hits them alike.
// For each it returns the median time and the greatest memory.
func inTurn(rounds int, measurements ...func() sample) []sample {
	samples := make([][]sample, len(measurements))
	for range rounds {
		for i, measure := range measurements {
			samples[i] = append(samples[i], measure())
		}
	}
	var results []sample
	for _, all := range samples {
		slices.SortFunc(all, func(a, b sample) int { return cmp.Compare(a.seconds, b.seconds) })
		results = append(results, sample{all[rounds/2].seconds, slices.MaxFunc(all, func(a, b sample) int { return cmp.Compare(a.mib, b.mib) }).mib})
	}
	return results
}

func report(b *testing.B, metrics map[string]float64) {
	b.ReportMetric(0, "ns/op") // which would count the floors and the set-up
	for unit, value := range metrics {
		b.ReportMetric(value, unit)
	}
}
