package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

// A Replay runs a recorded trial against today's agent.
type Replay struct {
	Streams          console.Streams
	From, Scenario   string // the run, and one of its scenarios
	Trial            int    // 0 for the first that did not pass
	Trials, Parallel int
	Dir              string // the suite's folder, if it has moved
	Load             spec.Options
	Location         runs.Location
}

// Run prints where the new trials diverge from the recorded one.
func (r Replay) Run(ctx context.Context) error {
	began, out := time.Now(), r.Streams.Out
	if err := checkCounts(r.Trials, true, r.Parallel); err != nil {
		return err
	}
	folder, scenario, err := runs.FindScenario([]string{r.From, r.Scenario})
	if err != nil {
		return err
	}
	recorded, err := runs.FindTrial(folder, scenario, r.Trial)
	if err != nil {
		return err
	}
	suite, err := r.recordedSuite(ctx, folder)
	if err != nil {
		return err
	}
	selection := record.Selection{Only: []string{recorded.Scenario}, Trials: r.Trials}
	plan, err := engine.NewPlan(suite, engine.Inputs{Selection: selection, Seed: recorded.Seed, Environ: os.Environ(), Recorded: recorded})
	if err != nil {
		return err
	}
	manifest := plan.Manifest(folder.Manifest.Path, folder.Manifest.Options)
	manifest.Purpose, manifest.Gate = record.Replaying, nil
	manifest.Scenarios[0].Consistent = r.Trials > 1
	writer, err := r.Location.Create(manifest)
	if err != nil {
		return err
	}
	broker := approvals.NewBroker(nil, approvals.TrustScripts)
	defer broker.Close()
	printer := terminal.New(out, console.TerminalOptions(out))
	failure := plan.Run(ctx, writer, engine.Options{Parallel: r.Parallel, Broker: broker, Progress: printer})
	printer.Pause()

	keys := map[string]string{}
	for _, tool := range suite.Tools {
		keys[tool.Name] = tool.IdempotencyKey
	}
	branches, readErr := reports.Diverge(recorded, writer.Folder, keys)
	summary, reportErr := runs.WriteReports(writer.Folder)
	if err = errors.Join(failure, readErr, reportErr, writer.Close()); err == nil {
		err = terminal.Divergence(out, console.TerminalOptions(out), recorded, branches, summary, writer.Dir, time.Since(began))
	}
	return exit.ForVerdict(ctx, summary, err)
}

// recordedSuite loads the run's own copy of its suite, in the place where the agent is today.
func (r Replay) recordedSuite(ctx context.Context, folder *record.Folder) (*spec.Suite, error) {
	home, err := filepath.Abs(cmp.Or(r.Dir, folder.Manifest.Provenance.Dir))
	if info, missing := os.Stat(home); err != nil || missing != nil || !info.IsDir() {
		return nil, fmt.Errorf("the suite was in %s, which is gone; say where the agent is now with --dir", home)
	}
	options := r.Load
	options.Values = keptVariables(&folder.Manifest)
	// A run's folder holds no secret, not even a fake, so those come from today's suite or from the shell.
	secrets := map[string]string{}
	if today, err := spec.LoadContext(ctx, home, options); err == nil {
		for _, secret := range today.Secrets {
			secrets[secret.Name] = secret.Value
		}
	}
	options.Home = home
	options.SecretValue = func(name, written string) string {
		if !record.IsRedacted(written) {
			return written
		} else if value := cmp.Or(secrets[name], os.Getenv(name)); value != "" {
			return value
		}
		r.Streams.Warn("the run does not hold the secret " + name + ", so the agent gets a stand-in; export it to choose its value")
		return "stand-in-for-" + name
	}
	return spec.LoadContext(ctx, filepath.Join(folder.Dir, record.SuiteDir), options)
}
