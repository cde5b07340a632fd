// Package run holds the use cases that make a run folder: [Run], [Merge], [Replay] and [Explore].
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/digest"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// DefaultParallel is the default of --parallel.
func DefaultParallel() int { return max(4, runtime.NumCPU()) }

// A Run runs a suite, or the rest of an earlier run of one, and reports on it.
type Run struct {
	Streams console.Streams
	// Path is the suite's. Without one, it is that of the earlier run, or else the working folder.
	Path           string
	Load           spec.Options
	Selection      record.Selection
	Seed           int64
	Parallel       int
	Shard          engine.Shard
	Approvals      string // one of ApprovalModes
	Record, Replay string // folders of cassettes
	Location       runs.Location
	Resume         string // the run to finish
	Failed         string // the run whose failures are run again, or Newest
	Baseline       string
	FailFast       bool
	Notify         digest.Request
	Temporal       Temporal
	// Given holds the options that the user chose, by the names of their flags. An earlier run may supply the others.
	Given map[string]bool

	Schedule *record.Schedule // set by the daemon
	Drain    <-chan struct{}  // as in engine.Options

	resumed *record.Folder
	rerun   *rerun
}

// Run returns an [exit.Error] for a run that began and did not pass, and any other error for one that could not begin.
func (r Run) Run(ctx context.Context) error {
	err := r.prepare()
	r.Path = cmp.Or(r.Path, ".")
	if err == nil {
		err = r.execute(ctx)
	}
	notifyNotStarted(ctx, r.Streams, r.Notify, r.Schedule, err, func() (string, string) { return spec.Identify(r.Path, r.Load) })
	return err
}

// prepare checks the options, and completes them from the earlier run if there is one.
func (r *Run) prepare() error {
	switch err := r.check(); {
	case err != nil:
		return err
	case r.Resume != "":
		return r.openResumed()
	case r.Failed != "":
		return r.findFailed()
	}
	return nil
}

func (r *Run) check() error {
	if err := checkCounts(r.Selection.Trials, r.Given["trials"], r.Parallel); err != nil {
		return err
	}
	switch out := r.Location.Out; {
	case r.Resume != "" && out != "" && filepath.Clean(out) != filepath.Clean(r.Resume):
		return errors.New("--resume finishes a run in its own folder; drop --out")
	case r.Given["failed"] && r.Failed == "":
		return errors.New("--failed= names no run; give its folder or its id, or --failed alone for the newest")
	case r.Shard.Of > 0 && r.Notify.When != "":
		return errors.New("a shard has no verdict to send; give --notify to preflight merge")
	case !slices.Contains(ApprovalModes, r.Approvals):
		return fmt.Errorf("--approvals cannot be %q. %s", r.Approvals, spec.Suggest(r.Approvals, ApprovalModes))
	}
	return nil
}

func checkCounts(trials int, trialsGiven bool, parallel int) error {
	if trialsGiven && (trials < 1 || trials > spec.MaxTrials) {
		return fmt.Errorf("--trials cannot be %d; use a number from 1 to %d", trials, spec.MaxTrials)
	} else if parallel < 1 {
		return fmt.Errorf("--parallel cannot be %d; use 1 or more", parallel)
	}
	return nil
}

// openResumed opens the run to finish, and takes from it the options that were not given.
func (r *Run) openResumed() (err error) {
	if r.resumed, err = runs.Open(r.Resume); err != nil {
		return err
	}
	earlier := &r.resumed.Manifest
	r.Path = cmp.Or(r.Path, earlier.Path)
	if !r.Given["seed"] {
		r.Seed = earlier.Seed
	}
	if !r.Given["trials"] {
		r.Selection.Trials = earlier.Selection.Trials
	}
	unselected := len(r.Selection.Only)+len(r.Selection.Categories)+len(r.Selection.Tags) == 0
	if unselected || r.Failed != "" { // what had failed was settled when the run began
		r.Selection.Only, r.Selection.Categories, r.Selection.Tags = earlier.Selection.Only, earlier.Selection.Categories, earlier.Selection.Tags
	}
	if shard := earlier.Shard; shard != nil && r.Shard.Of == 0 {
		r.Shard = engine.Shard{Index: shard.Index, Of: shard.Of}
	}
	if r.Schedule != nil { // the daemon gives every option itself
		return nil
	}
	options := *earlier.Options
	if !r.Given["record"] && !r.Given["replay"] {
		r.Record = options.Record
	}
	if !r.Given["parallel"] {
		r.Parallel = cmp.Or(options.Parallel, r.Parallel)
	}
	// A redacted value may come from the environment instead. If it does not, the resume is refused.
	options.Vars = slices.DeleteFunc(slices.Clone(options.Vars), func(assignment string) bool { return record.IsRedacted(assignment) })
	return r.inherit(&options)
}

// Plan loads the suite at Path and plans its trials. It loads it once more if upstreams have schemas to check it against.
func (r *Run) Plan(ctx context.Context) (*spec.Suite, *engine.Plan, error) {
	suite, err := r.Streams.LoadSuite(ctx, r.Path, r.Load)
	if err == nil && r.rerun != nil {
		err, r.rerun = r.selectFailed(suite), nil
	}
	if err != nil {
		return nil, nil, err
	}
	inputs := engine.Inputs{
		Selection: r.Selection, Seed: r.Seed, Environ: os.Environ(), Shard: r.Shard, Remote: r.Temporal.Server.Address != "",
		Cassettes: engine.Cassettes{Dir: cmp.Or(r.Record, r.Replay), Replay: r.Replay != ""},
	}
	plan, err := engine.NewPlan(suite, inputs)
	if err != nil || inputs.Remote {
		return suite, plan, err
	}
	load := r.Load
	if load.Discovered, err = plan.Discover(ctx); err != nil || load.Discovered == nil {
		return suite, plan, err
	}
	if suite, err = spec.LoadContext(ctx, r.Path, load); err != nil {
		return nil, nil, err
	}
	plan, err = engine.NewPlan(suite, inputs)
	return suite, plan, err
}

func (r *Run) stored() *record.Options {
	options := &record.Options{
		Vars: r.Load.Vars, VarFiles: r.Load.VarFiles, Trials: r.Selection.Trials, Seed: r.Seed,
		Replay: r.Replay, Approvals: r.Approvals,
	}
	if r.Record != "" { // a resume may start in another folder
		options.Record, _ = filepath.Abs(r.Record)
	}
	if r.Given["parallel"] {
		options.Parallel = r.Parallel
	}
	return options
}
