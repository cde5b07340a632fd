package fleet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/engine"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

type fleetFunc func(ctx context.Context, order []byte, answer Line) ([]byte, error)

func (f fleetFunc) Send(ctx context.Context, order []byte, answer Line) ([]byte, error) {
	return f(ctx, order, answer)
}

// A rig is a suite whose setup is real, and a worker for it in this process.
type rig struct {
	dir    string
	worker *Worker
	drain  chan struct{}
}

func newRig(t *testing.T, trials int) *rig {
	r := &rig{dir: t.TempDir(), drain: make(chan struct{})}
	hcl := fmt.Sprintf(`
agent "a" { command = ["true"] }
scenario "s" {
  category = "happy_path"
  trials   = %d
  setup    = ["sh", "-c", "echo x >> setups"]
  expect { outcome = "completed" }
}`, trials)
	if err := os.WriteFile(filepath.Join(r.dir, "suite.hcl"), []byte(hcl), 0o666); err != nil {
		t.Fatal(err)
	}
	r.worker = NewWorker(WorkerConfig{Path: r.dir, Options: spec.Options{Environ: os.Environ()}, Log: func(string) {}})
	t.Cleanup(r.worker.Close)
	return r
}

func (r *rig) setups() int {
	data, _ := os.ReadFile(filepath.Join(r.dir, "setups"))
	return strings.Count(string(data), "x")
}

func (r *rig) run(t *testing.T, fleet fleetFunc) (trials []*record.Trial) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	suite, err := spec.Load(r.dir, spec.Options{})
	check(err)
	plan, err := engine.NewPlan(suite, engine.Inputs{Remote: true})
	check(err)
	folder, err := record.Create(t.TempDir(), plan.Manifest(r.dir, nil))
	check(err)
	defer folder.Close()
	check(plan.Run(t.Context(), folder, engine.Options{
		Parallel: 1, Broker: approvals.NewBroker(nil, approvals.TrustScripts), Progress: silent{}, Drain: r.drain, Fleet: Coordinator{fleet},
	}))
	for trial, err := range folder.Trials() {
		check(err)
		trials = append(trials, trial)
	}
	return trials
}

func TestAWorkerThatOnlySeemedLostTouchesNothing(t *testing.T) {
	r := newRig(t, 1)
	var late func() error
	trials := r.run(t, func(ctx context.Context, order []byte, answer Line) ([]byte, error) {
		if late != nil {
			return r.worker.Do(ctx, order, answer, func() {})
		}
		late = func() error {
			_, err := r.worker.Do(t.Context(), order, answer, func() {})
			return err
		}
		return nil, ErrWorkerLost
	})
	if err := late(); err == nil || !strings.Contains(err.Error(), "given this trial up") {
		t.Errorf("the late execution ended with %v", err)
	}
	if len(trials) != 1 || trials[0].Verdict != record.Passed || r.setups() != 1 {
		t.Errorf("%d setups for %+v", r.setups(), trials)
	}
}

func TestATrialThatLosesEveryWorkerIsGivenUp(t *testing.T) {
	sent := 0
	trials := newRig(t, 1).run(t, func(context.Context, []byte, Line) ([]byte, error) {
		sent++
		return nil, ErrWorkerLost
	})
	if len(trials) != 1 || trials[0].Verdict != record.Error || sent != maxLost {
		t.Errorf("%d executions for %+v", sent, trials)
	}
}

func TestADrainedRunKeepsTheTrialThatAWorkerHas(t *testing.T) {
	r := newRig(t, 50)
	sent := 0
	trials := r.run(t, func(ctx context.Context, order []byte, answer Line) ([]byte, error) {
		if sent++; sent == 1 {
			close(r.drain)
		}
		return r.worker.Do(ctx, order, answer, func() {})
	})
	if len(trials) == 0 || len(trials) == 50 || len(trials) != r.setups() {
		t.Errorf("%d trials on record, of %d begun", len(trials), r.setups())
	}
}

type silent struct{}

func (silent) Begin(*record.Manifest, int) {}
func (silent) Started(string, int)         {}
func (silent) Waiting(string, int, string) {}
func (silent) Finished(*record.Trial)      {}
func (silent) Note(string)                 {}
