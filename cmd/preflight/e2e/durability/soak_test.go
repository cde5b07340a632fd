//go:build linux

package durability_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// holdings are what this process could leak.
type holdings struct{ goroutines, descriptors, children, folders, mounts int }

func holdingsNow() holdings {
	descriptors, _ := os.ReadDir("/proc/self/fd")
	folders, _ := os.ReadDir(os.TempDir())
	h := holdings{goroutines: runtime.NumGoroutine(), descriptors: len(descriptors), folders: len(folders)}
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	processes := []string{"self"}
	for _, list := range lists {
		processes = append(processes, strings.Fields(testkit.Read(list))...)
	}
	h.children = len(processes) - 1
	// A keeper has its own mounts, which only the thread that starts agents sees.
	for _, pid := range processes {
		views, _ := filepath.Glob("/proc/" + pid + "/task/*/mountinfo")
		for _, view := range views {
			h.mounts = max(h.mounts, strings.Count(testkit.Read(view), "\n"))
		}
	}
	return h
}

func (h holdings) within(limit holdings) bool {
	return h.goroutines <= limit.goroutines && h.descriptors <= limit.descriptors && h.children <= limit.children && h.folders <= limit.folders && h.mounts <= limit.mounts
}

// A gauge fails the test if the run holds more than its few trials under way can need, which the end of the run might hide.
type gauge struct {
	t      *testing.T
	limit  holdings
	passed atomic.Int64
}

func (*gauge) Begin(*record.Manifest, int) {}
func (*gauge) Started(string, int)         {}
func (*gauge) Waiting(string, int, string) {}
func (*gauge) Note(string)                 {}
func (g *gauge) Finished(trial *record.Trial) {
	testkit.WantIsolated(g.t, trial)
	if trial.Verdict != record.Passed {
		g.t.Errorf("%s #%d: %+v %+v", trial.Scenario, trial.Index, trial.Result, trial.Problems)
	} else if g.passed.Add(1)%100 == 0 {
		if now := holdingsNow(); !now.within(g.limit) {
			g.t.Errorf("in %s, the run holds %+v", trial.Scenario, now)
		}
	}
}

func installMCPAgent(t *testing.T) {
	bin := filepath.Join(testkit.Root(), "bin", "test") // on PATH, and kept, so that it is linked once
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, "./testdata/mcpagent").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func soak(t *testing.T, rounds int, dir string, g *gauge) {
	suite, err := spec.Load("testdata/soak.hcl", spec.Options{Vars: []string{fmt.Sprint("rounds=", rounds)}})
	testkit.Must(t, err)
	plan, err := engine.NewPlan(suite, engine.Inputs{Environ: append(os.Environ(), testkit.Isolated)})
	testkit.Must(t, err)
	folder, err := record.Create(dir, plan.Manifest(".", nil))
	testkit.Must(t, err)
	defer folder.Close()
	broker := approvals.NewBroker(nil, approvals.TrustScripts)
	defer broker.Close()
	testkit.Must(t, plan.Run(t.Context(), folder, engine.Options{Parallel: 4, Broker: broker, Progress: g}))
}

// The engine runs in this process, as goroutines cannot be counted from outside.
func TestALongRunLeaksNothing(t *testing.T) {
	installMCPAgent(t)
	first, second := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", t.TempDir())
	soak(t, 1, first, &gauge{t: t}) // starts the watchdog, which stays

	before := holdingsNow()
	g := &gauge{t: t, limit: holdings{before.goroutines + 150, before.descriptors + 100, before.children + 30, 16, before.mounts + 40}}
	soak(t, soakTrials/20, second, g)
	for deadline := time.Now().Add(30 * time.Second); !holdingsNow().within(before); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			stacks := make([]byte, 64<<10)
			t.Fatalf("before the run %+v, and after it %+v\n%s", before, holdingsNow(), stacks[:runtime.Stack(stacks, true)])
		}
	}
	if passed := g.passed.Load(); passed != soakTrials {
		t.Errorf("%d trials passed, of %d", passed, soakTrials)
	}
	t.Logf("%d trials; before them %+v, and after them %+v", soakTrials, before, holdingsNow())
}
