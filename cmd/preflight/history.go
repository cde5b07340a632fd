package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/reports/history"
	"github.com/preflight/preflight/reports/terminal"
)

type historyFlags struct {
	index           history.Index
	query           history.Query
	asJSON, rebuild bool
}

func historyCommand() *cobra.Command {
	var f historyFlags
	cmd := &cobra.Command{
		Use:   "history [SCENARIO]",
		Short: "Show how runs and scenarios went over time",
		Long: "Show how runs and scenarios went over time: what is failing and since which commit, what is flaky,\n" +
			"cost and latency, and pending approvals.\n\n" +
			"SCENARIO is an id, a name or a glob of names. The exit code is 0 whatever the runs' verdicts.",
		Example: "  preflight history\n  preflight history charge_drops_connection\n  preflight history --schedule nightly --last 90 --json",
		Args:    cobra.MaximumNArgs(1),
		RunE:    f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.index.Runs, "runs", runs.Dir, "the folder `DIR` that holds the runs")
	registerIndexDir(cmd, &f.index.Dir)
	flags.StringVar(&f.query.Suite, "suite", "", "only the runs of the suite `NAME`")
	flags.StringVar(&f.query.Schedule, "schedule", "", "only the runs of the schedule `NAME`")
	flags.IntVar(&f.query.Last, "last", 20, "show the last `N` runs")
	flags.BoolVar(&f.asJSON, "json", false, "print the history as JSON")
	flags.BoolVar(&f.rebuild, "rebuild", false, "start the index over from the run folders")
	return cmd
}

func registerIndexDir(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "index-dir", "", "keep the history's index in `DIR` (default: with the runs)")
}

// checkRuns refuses a mistyped --runs. The default folder is only missing because nothing has run yet.
func checkRuns(cmd *cobra.Command, dir string) error {
	if info, err := os.Stat(dir); cmd.Flags().Changed("runs") && (err != nil || !info.IsDir()) {
		return fmt.Errorf("--runs: there is no folder %q; name the one that holds the runs' folders", dir)
	}
	return nil
}

func (f *historyFlags) run(cmd *cobra.Command, args []string) error {
	if f.query.Last < 1 {
		return fmt.Errorf("--last cannot be %d; use 1 or more", f.query.Last)
	}
	if len(args) > 0 {
		f.query.Scenario = func(id string) bool {
			name, _, _ := strings.Cut(id, "[")
			matches, _ := path.Match(args[0], name)
			return matches || id == args[0]
		}
	}
	h, err := f.load(cmd)
	if err != nil {
		return err
	}
	view, err := f.index.View(cmd.Context(), h, f.query)
	if err != nil {
		return err
	}
	if len(args) > 0 && len(view.Tracks) == 0 {
		return fmt.Errorf("no run in %s has a scenario that matches %q; preflight history --json lists them all", f.index.Runs, args[0])
	}
	out := cmd.OutOrStdout()
	if f.asJSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(view)
	}
	return terminal.History(out, console.TerminalOptions(out), view, f.index.Runs, len(args) > 0)
}

func (f *historyFlags) load(cmd *cobra.Command) (*history.History, error) {
	if err := checkRuns(cmd, f.index.Runs); err != nil {
		return nil, err
	}
	if _, err := os.Stat(f.index.Runs); errors.Is(err, fs.ErrNotExist) {
		return history.Empty(), nil // so that no index is created in a folder without runs
	}
	update := f.index.Update
	if f.rebuild {
		update = f.index.Rebuild
	}
	if stderr := cmd.ErrOrStderr(); console.IsTerminal(stderr) {
		defer time.AfterFunc(2*time.Second, func() { fmt.Fprintln(stderr, "Reading the run folders; next time only those that changed are read.") }).Stop()
	}
	if err := update(cmd.Context()); err != nil {
		return nil, err
	}
	return f.index.Load(cmd.Context(), time.Now())
}
