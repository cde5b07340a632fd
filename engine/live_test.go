package engine

import (
	"context"
	"os"
	"path/filepath"
	"testing"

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
	for tool, want := range map[string]struct{ goes, errors int }{"look": {2, 0}, "pay": {1, 1}} {
		plan, err := NewPlan(suite, Inputs{Remote: true})
		check(err)
		folder, err := record.Create(t.TempDir(), plan.Manifest(dir, nil))
		check(err)
		goes, errors := 0, 0
		for range 2 {
			ctx, stop := context.WithCancel(t.Context())
			fleet := fleetFunc(func(ctx context.Context, _ []byte, answer Line) ([]byte, error) {
				goes++
				worker := &trial{runner: &runner{errand: &errand{ctx: ctx, line: answer}}}
				// The read comes first, as a worker tells of only one call that is not live.
				for _, name := range []string{"look", tool} {
					if err := worker.announce(suite.Tool(name)); err != nil {
						t.Error(err)
					}
				}
				stop()
				return nil, ctx.Err()
			})
			check(plan.Run(ctx, folder, Options{Parallel: 1, Desk: approvals.NewDesk(nil, approvals.TrustScripts), Progress: workerLog{func() {}, func(string) {}}, Fleet: fleet}))
			stop()
		}
		for trial, err := range folder.Trials() {
			if check(err); trial.Verdict == record.Error {
				errors++
			}
		}
		if check(folder.Close()); goes != want.goes || errors != want.errors {
			t.Errorf("after a call to %s: %d goes and %d errors", tool, goes, errors)
		}
	}
}
