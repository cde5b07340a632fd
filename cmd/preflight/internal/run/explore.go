package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine/explore"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

// An Explore searches for failures that no scenario covers.
type Explore struct {
	Streams        console.Streams
	Path           string
	Load           spec.Options
	Selection      record.Selection
	Search         explore.Options
	MaxTrialsGiven bool // or else the limit grows to fit a random sample
	Location       runs.Location
	Write          string // the file for the findings, as scenarios
}

// Run prints the findings, and fails if there are any.
func (e Explore) Run(ctx context.Context) error {
	o, out := e.Search, e.Streams.Out
	if min(o.Depth, o.Parallel, o.MaxTrials) < 1 || o.Random < 0 || o.MaxTime <= 0 || o.MaxCost < 0 {
		return errors.New("--depth, --parallel, --max-trials and --max-time must be above 0, and --random and --max-cost not below it")
	}
	if err := e.checkWrite(); err != nil {
		return err
	}
	e.Selection.Trials = 1
	base := Run{Streams: e.Streams, Path: e.Path, Load: e.Load, Selection: e.Selection, Seed: o.Seed}
	suite, plan, err := base.Plan(ctx)
	if err == nil {
		err = explore.Check(suite)
	}
	if err != nil {
		return err
	}
	// Findings that the suite already loads have become its regression tests.
	if e.Write != "" && hasScenarioFrom(suite, e.Write) {
		return fmt.Errorf("%s is now part of the suite; give --write another name", e.Write)
	}
	if !e.MaxTrialsGiven {
		o.MaxTrials = max(o.MaxTrials, o.Random+len(plan.Scenarios()))
	}
	manifest := plan.Manifest(e.Path, &record.Options{
		Vars: e.Load.Vars, VarFiles: e.Load.VarFiles, Seed: o.Seed, Approvals: record.DefaultApprovals,
		Depth: o.Depth, Random: o.Random, Hang: o.Hang,
	})
	manifest.Purpose, manifest.Gate = record.Exploring, nil
	writer, err := e.Location.Create(manifest)
	if err != nil {
		return err
	}

	cost := "no limit on cost"
	if o.MaxCost > 0 {
		cost = fmt.Sprint("a cost of ", o.MaxCost)
	}
	fmt.Fprintf(out, "Exploring %s (seed %d). The search stops at %d trials or %s, with %s.\n", console.Count(len(plan.Scenarios()), "scenario"), o.Seed, o.MaxTrials, o.MaxTime, cost)
	o.Note = func(text string) { fmt.Fprintln(out, terminal.Clean(text)) }
	found, scenarios, err := explore.Run(ctx, suite, plan, writer, o)
	err = errors.Join(err, writer.SaveExploration(found))
	summary, reportErr := runs.WriteReports(writer.Folder)
	if summary != nil {
		found.Notes = append(found.Notes, summary.StandIns()...)
	}
	written, saveErr := e.saveFindings(writer.Folder, found, scenarios, err == nil && ctx.Err() == nil)
	err = errors.Join(err, reportErr, saveErr, terminal.Exploration(out, console.TerminalOptions(out), found, writer.Dir, written), writer.Close())
	switch {
	case ctx.Err() != nil:
		return exit.With(exit.Interrupted, err)
	case len(found.Findings) > 0:
		return exit.With(exit.Failed, err)
	case err != nil || found.Tried[record.Undecided] > 0 || len(found.Unconfirmed) > 0:
		return exit.With(exit.Unjudged, err)
	}
	return nil
}

func (e Explore) checkWrite() error {
	if e.Write == "" {
		return nil
	}
	err := explore.CheckWritable(e.Write)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(e.Write) == filepath.Clean(e.Location.Out) {
		return nil // the run makes that folder
	}
	return err
}

// keptFindings, in the run's folder, takes the findings that cannot go to --write. No suite loads a file of that name.
const keptFindings = "findings.hcl.txt"

// saveFindings returns where the scenarios went. Finished says that the search went on to confirm them.
func (e Explore) saveFindings(folder *record.Folder, found *record.Exploration, scenarios []byte, finished bool) (path string, err error) {
	// An incomplete search that found nothing must not overwrite earlier findings.
	partial := !finished || found.Verdict() != record.Passed
	if e.Write == "" || len(scenarios) == 0 && partial {
		return "", nil
	}
	if !finished {
		err = fmt.Errorf("the findings are unconfirmed, so they were not written to %s", e.Write)
	} else if err = explore.WriteFindings(e.Write, scenarios); err == nil {
		return e.Write, nil
	}
	return filepath.Join(folder.Dir, keptFindings), errors.Join(err, folder.WriteFile(keptFindings, func(w io.Writer) error {
		_, err := w.Write(scenarios)
		return err
	}))
}

func hasScenarioFrom(suite *spec.Suite, path string) bool {
	file, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(suite.Scenarios, func(s *spec.Scenario) bool {
		source, err := os.Stat(s.Source.File)
		return err == nil && os.SameFile(file, source)
	})
}
