package fleet

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/preflight/preflight/engine"
	execution "github.com/preflight/preflight/engine/internal/trial"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

const readAndWrite = `
agent "a" { command = ["true"] }
tool "look" {
  effect  = "read"
  command = ["true"]
}
tool "pay" {
  effect   = "write"
  identity = "all"
  command  = ["true"]
}
scenario "s" {
  category = "happy_path"
  expect { outcome = "completed" }
}`

func TestAStoppedCoordinatorDoesNotRepeatAWorkersLiveWrite(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	check(os.WriteFile(filepath.Join(dir, "suite.hcl"), []byte(readAndWrite), 0o666))
	suite, err := spec.Load(dir, spec.Options{})
	check(err)
	for tool, want := range map[string]struct{ executions, errors int }{"look": {2, 0}, "pay": {1, 1}} {
		plan, err := engine.NewPlan(suite, engine.Inputs{Remote: true})
		check(err)
		folder, err := record.Create(t.TempDir(), plan.Manifest(dir, nil))
		check(err)
		executions, errors := 0, 0
		for range 2 {
			ctx, stop := context.WithCancel(t.Context())
			fleet := fleetFunc(func(ctx context.Context, _ []byte, answer Line) ([]byte, error) {
				executions++
				worker := &coordinatorClient{ctx: ctx, line: answer}
				// The read comes first, as a worker tells of only one call that is not live.
				for _, live := range []string{"", map[string]string{"pay": "pay"}[tool]} {
					if err := worker.reportSideEffect(execution.SideEffect{Action: "call", LiveTool: live}); err != nil {
						t.Error(err)
					}
				}
				stop()
				return nil, ctx.Err()
			})
			check(plan.Run(ctx, folder, engine.Options{Parallel: 1, Broker: approvals.NewBroker(nil, approvals.TrustScripts), Progress: silent{}, Fleet: Coordinator{fleet}}))
			stop()
		}
		for trial, err := range folder.Trials() {
			if check(err); trial.Verdict == record.Error {
				errors++
			}
		}
		if check(folder.Close()); executions != want.executions || errors != want.errors {
			t.Errorf("after a call to %s: %d executions and %d errors", tool, executions, errors)
		}
	}
}
