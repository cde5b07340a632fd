package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine/explore"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

type exploreFlags struct {
	runFlags
	options explore.Options
	write   string
}

func exploreCommand() *cobra.Command {
	var f exploreFlags
	cmd := &cobra.Command{
		Use:   "explore [PATH]",
		Short: "Find failures that nobody wrote, by breaking each call of a scenario in turn",
		Long: "Find failures that nobody wrote, by breaking each call of a scenario in turn.\n\n" +
			"The exit code is 1 if anything was found, 0 if not, and 3 if nothing was but something could not be judged.",
		Example: "  preflight explore examples/travel --only 'books_a_trip[trip=lisbon]' --var agent=hasty --depth 2 --write found.hcl",
		Args:    cobra.MaximumNArgs(1),
		RunE:    f.explore,
	}
	f.register(cmd)
	registerSelection(cmd, &f.selection)
	flags, o := cmd.Flags(), &f.options
	flags.StringVar(&f.write, "write", "", "write the findings as scenarios to `FILE`")
	flags.StringVar(&f.out, "out", "", "the run's folder `DIR` (default "+runsDir+"/<run id>)")
	flags.IntVar(&o.Depth, "depth", 1, "inject up to `N` faults at once, each on a call that the one before revealed")
	flags.IntVar(&o.Random, "random", 0, "sample `N` sets of faults and permissions, in place of trying each fault")
	flags.Int64Var(&f.seed, "seed", defaultSeed, "the seed `N` of the sample, and of the ids that simulated tools make")
	flags.BoolVar(&o.Hang, "hang", false, "also try calls that hang for a minute")
	flags.IntVar(&o.Parallel, "parallel", defaultParallel(), "run `N` trials at once")
	flags.IntVar(&o.MaxTrials, "max-trials", 2000, "stop searching after `N` trials; --random raises the default")
	flags.DurationVar(&o.MaxTime, "max-time", 30*time.Minute, "stop searching after this `TIME`")
	flags.Float64Var(&o.MaxCost, "max-cost", 0, "stop searching at this model `COST` (default none)")
	return cmd
}

func (f *exploreFlags) explore(cmd *cobra.Command, args []string) error {
	o, out, path := f.options, cmd.OutOrStdout(), pathIn(args)
	if min(o.Depth, o.Parallel, o.MaxTrials) < 1 || o.Random < 0 || o.MaxTime <= 0 || o.MaxCost < 0 {
		return errors.New("--depth, --parallel, --max-trials and --max-time must be above 0, and --random and --max-cost not below it")
	}
	if err := f.checkWrite(); err != nil {
		return err
	}
	f.selection.Trials = 1
	suite, plan, err := f.plan(cmd, path)
	if err == nil {
		err = explore.Check(suite)
	}
	if err != nil {
		return err
	}
	// Findings that the suite already loads have become its regression tests.
	if f.write != "" && hasScenarioFrom(suite, f.write) {
		return fmt.Errorf("%s is now part of the suite; give --write another name", f.write)
	}
	if !cmd.Flags().Changed("max-trials") {
		o.MaxTrials = max(o.MaxTrials, o.Random+len(plan.Scenarios()))
	}
	manifest := plan.Manifest(path, f.again(path))
	manifest.Purpose, manifest.Gate = "exploration", nil
	writer, err := createRun(f.out, "", manifest)
	if err != nil {
		return err
	}

	cost := "no limit on cost"
	if o.MaxCost > 0 {
		cost = fmt.Sprint("a cost of ", o.MaxCost)
	}
	fmt.Fprintf(out, "Exploring %s (seed %d). The search stops at %d trials or %s, with %s.\n", count(len(plan.Scenarios()), "scenario"), f.seed, o.MaxTrials, o.MaxTime, cost)
	o.Seed, o.Note = f.seed, func(text string) { fmt.Fprintln(out, terminal.Clean(text)) }
	found, scenarios, err := explore.Run(cmd.Context(), suite, plan, writer, o)
	err = errors.Join(err, writer.SaveExploration(found))
	summary, unwritten := writeReports(writer.Folder)
	if summary != nil {
		found.Notes = append(found.Notes, summary.StandIns()...)
	}
	written, unsaved := f.saveFindings(writer.Folder, found, scenarios, err == nil && cmd.Context().Err() == nil)
	switch err = errors.Join(err, unwritten, unsaved, terminal.Exploration(out, terminalOptions(out), found, writer.Dir, written), writer.Close()); {
	case cmd.Context().Err() != nil:
		return &exit{exitInterrupted, err}
	case len(found.Findings) > 0:
		return &exit{exitFailed, err}
	case err != nil || found.Tried[record.Undecided] > 0:
		return &exit{exitUnjudged, err}
	}
	return nil
}

func (f *exploreFlags) checkWrite() error {
	if f.write == "" {
		return nil
	}
	err := explore.CheckWritable(f.write)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(f.write) == filepath.Clean(f.out) {
		return nil // the run makes that folder
	}
	return err
}

// keptFindings, in the run's folder, takes the findings that cannot go to --write. No suite loads a file of that name.
const keptFindings = "findings.hcl.txt"

// saveFindings returns where the scenarios went. Finished says that the search went on to confirm them.
func (f *exploreFlags) saveFindings(run *record.Folder, found *record.Exploration, scenarios []byte, finished bool) (path string, err error) {
	// To find nothing in part of a search is no reason to drop earlier findings.
	partial := !finished || found.CutShort != "" || found.Tried[record.Undecided] > 0 || len(found.Findings) > 0
	if f.write == "" || len(scenarios) == 0 && partial {
		return "", nil
	}
	if !finished {
		err = fmt.Errorf("the findings are unconfirmed, so they were not written to %s", f.write)
	} else if err = explore.WriteFindings(f.write, scenarios); err == nil {
		return f.write, nil
	}
	return filepath.Join(run.Dir, keptFindings), errors.Join(err, run.WriteFile(keptFindings, func(w io.Writer) error {
		_, err := w.Write(scenarios)
		return err
	}))
}

// again returns the words that explore the same way again.
func (f *exploreFlags) again(path string) []string {
	words := (&runFlags{suiteFlags: f.suiteFlags, seed: f.seed, approvals: "auto"}).commandLine(path)
	words[1] = "explore"
	words = append(words, "--depth", strconv.Itoa(f.options.Depth))
	if f.options.Random > 0 {
		words = append(words, "--random", strconv.Itoa(f.options.Random))
	}
	if f.options.Hang {
		words = append(words, "--hang")
	}
	return words
}

func hasScenarioFrom(suite *spec.Suite, path string) bool {
	file, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(suite.Scenarios, func(s *spec.Scenario) bool {
		source, err := os.Stat(s.Source.File)
		return err == nil && os.SameFile(file, source)
	})
}

func sameDir(path, absolute string) bool {
	path, err := filepath.Abs(path)
	return err == nil && path == absolute
}
