package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

type replayFlags struct {
	runFlags
	trial int
	dir   string
}

func replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay RUN SCENARIO",
		Short: "Run a recorded trial against today's agent, and see where it goes another way",
		Long: "Run a recorded trial against today's agent, and see where it goes another way.\n\n" +
			"The exit code is 1 if a trial fails or the trials end differently, and otherwise as for run.",
		Example: "  preflight replay .preflight/runs/RUN_ID charge_drops_connection --trials 100",
		Args:    cobra.ExactArgs(2),
		RunE:    f.replayTrial,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.selection.Trials, "trials", 10, "run it `N` times")
	flags.IntVar(&f.trial, "trial", 0, "replay trial `N` (default the first that did not pass)")
	flags.IntVar(&f.parallel, "parallel", defaultParallel(), "run `N` trials at once")
	flags.StringVar(&f.dir, "dir", "", "the suite's folder `DIR`, where the agent is, if it has moved")
	flags.StringVar(&f.out, "out", "", "the new run's folder `DIR` (default "+runsDir+"/<run id>)")
	return cmd
}

func (f *replayFlags) replayTrial(cmd *cobra.Command, args []string) error {
	began, out := time.Now(), cmd.OutOrStdout()
	f.approvals = "scripted"
	if err := f.check(cmd); err != nil {
		return err
	}
	folder, scenario, err := findShown(args)
	if err != nil {
		return err
	}
	recorded, err := findTrial(folder, scenario, f.trial)
	if err != nil {
		return err
	}
	suite, err := f.recordedSuite(cmd, folder)
	if err != nil {
		return err
	}
	f.selection.Only = []string{recorded.Scenario}
	plan, err := engine.NewPlan(suite, engine.Inputs{Selection: f.selection, Seed: recorded.Seed, Environ: os.Environ(), Recorded: recorded})
	if err != nil {
		return err
	}
	manifest := plan.Manifest(folder.Manifest.Path, folder.Manifest.Command)
	manifest.Purpose, manifest.Gate = "replay", nil
	manifest.Scenarios[0].Consistent = f.selection.Trials > 1
	writer, err := createRun(f.out, "", manifest)
	if err != nil {
		return err
	}
	broker := approvals.NewBroker(nil, approvals.TrustScripts)
	defer broker.Close()
	printer := terminal.New(out, terminalOptions(out))
	failure := plan.Run(cmd.Context(), writer, engine.Options{Parallel: f.parallel, Broker: broker, Progress: printer})
	printer.Pause()

	keys := map[string]string{}
	for _, tool := range suite.Tools {
		keys[tool.Name] = tool.IdempotencyKey
	}
	branches, unread := reports.Diverge(recorded, writer.Folder, keys)
	summary, unwritten := writeReports(writer.Folder)
	if err = errors.Join(failure, unread, unwritten, writer.Close()); err == nil {
		err = terminal.Divergence(out, terminalOptions(out), recorded, branches, summary, writer.Dir, time.Since(began))
	}
	return exitFor(cmd, summary, err)
}

// recordedSuite loads the run's own copy of its suite, in the place where the agent is today.
func (f *replayFlags) recordedSuite(cmd *cobra.Command, folder *record.Folder) (*spec.Suite, error) {
	origin := folder.Manifest.Provenance
	home, err := filepath.Abs(cmp.Or(f.dir, origin.Dir))
	if info, missing := os.Stat(home); err != nil || missing != nil || !info.IsDir() {
		return nil, fmt.Errorf("the suite was in %s, which is gone; say where the agent is now with --dir", home)
	}
	values := maps.Clone(origin.Variables)
	maps.DeleteFunc(values, func(_ string, value any) bool { return strings.Contains(fmt.Sprint(value), "[redacted:") })
	options := spec.Options{Vars: f.vars, VarFiles: f.varFiles, Environ: os.Environ(), Values: values}
	// A run's folder holds no secret, not even a fake, so those come from the shell or from today's suite.
	today, _ := spec.Load(home, options)
	options.Home = home
	suite, err := spec.Load(filepath.Join(folder.Dir, record.SuiteDir), options)
	if err != nil {
		return nil, err
	}
	for _, secret := range suite.Secrets {
		if !strings.Contains(secret.Value, "[redacted:") {
			continue
		}
		value := os.Getenv(secret.Name)
		if today != nil {
			if i := slices.IndexFunc(today.Secrets, func(s *spec.Secret) bool { return s.Name == secret.Name }); i >= 0 {
				value = cmp.Or(today.Secrets[i].Value, value)
			}
		}
		if secret.Value = cmp.Or(value, "stand-in-for-"+secret.Name); value == "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "warning: the run does not hold the secret %s, so the agent gets a stand-in; export it to choose its value\n", secret.Name)
		}
	}
	return suite, nil
}
