package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

const defaultSeed = 1

func defaultParallel() int { return max(4, runtime.NumCPU()) }

type runFlags struct {
	suiteFlags
	selection      record.Selection
	out, resume    string
	record, replay string
	parallel       int
	seed           int64
	approvals      string
	baseline       string
	shard          shardFlag
	notify         notifyFlags
	temporal       temporalFlags
	failed         string
	failFast       bool
	rerun          *rerun // what --failed found, until the selection has been narrowed to it

	// These are set by serve, and have no flag.
	runs            string
	schedule        *record.Schedule
	approvalTimeout time.Duration
	drain           <-chan struct{}
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [PATH]",
		Short: "Run a suite against its agent and report pass or fail",
		Long: "Run a suite against its agent and report pass or fail.\n\n" +
			"PATH is a folder of *.hcl files, or one file. The exit code is 0 if the gate passed, 1 if it failed,\n" +
			"2 if the suite or the command line is wrong, 3 if something could not be judged, 130 if interrupted.",
		Example: "  preflight run\n  preflight run examples/travel --category retry --trials 20\n  preflight run --failed --fail-fast",
		Args:    cobra.MaximumNArgs(1),
		RunE:    f.run,
	}
	f.register(cmd)
	registerSelection(cmd, &f.selection)
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "the run's folder `DIR` (default "+runsDir+"/<run id>)")
	flags.StringVar(&f.resume, "resume", "", "finish the interrupted run in `DIR`")
	flags.StringVar(&f.failed, "failed", "", "rerun what did not pass in this suite's newest run, or in --failed=`RUN`")
	flags.Lookup("failed").NoOptDefVal = newestOne
	flags.BoolVar(&f.failFast, "fail-fast", false, "start no more trials once the gate is sure to fail")
	flags.IntVar(&f.selection.Trials, "trials", 0, "run each scenario `N` times, whatever the suite says")
	flags.IntVar(&f.parallel, "parallel", defaultParallel(), "run `N` trials at once")
	flags.Int64Var(&f.seed, "seed", defaultSeed, "the seed `N` of the ids that simulated tools make")
	flags.StringVar(&f.approvals, "approvals", "auto", "who decides approvals: `MODE` is "+strings.Join(approvalModes, ", "))
	flags.StringVar(&f.record, "record", "", "save the answers of the model and of real tools as cassettes in `DIR`")
	flags.StringVar(&f.replay, "replay", "", "answer for the model and real tools from the cassettes in `DIR`")
	flags.StringVar(&f.baseline, "baseline", "", "compare with the earlier `RUN` in every report; the exit code stays the gate's")
	flags.Var(&f.shard, "shard", "run part `I/N` of the trials, from 1; preflight merge judges the whole")
	f.notify.register(cmd)
	f.temporal.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("record", "replay")
	return cmd
}

func (f *runFlags) check(cmd *cobra.Command) error {
	switch trials := f.selection.Trials; {
	case cmd.Flags().Changed("trials") && (trials < 1 || trials > spec.MaxTrials):
		return fmt.Errorf("--trials cannot be %d; use a number from 1 to %d", trials, spec.MaxTrials)
	case f.parallel < 1:
		return fmt.Errorf("--parallel cannot be %d; use 1 or more", f.parallel)
	case f.resume != "" && f.out != "" && filepath.Clean(f.out) != filepath.Clean(f.resume):
		return errors.New("--resume finishes a run in its own folder; drop --out")
	case cmd.Flags().Changed("failed") && f.failed == "":
		return errors.New("--failed= names no run; give its folder or its id, or --failed alone for the newest")
	case f.shard.Of > 0 && f.notify.when != "":
		return errors.New("a shard has no verdict to send; give --notify to preflight merge")
	}
	return checkApprovalMode(f.approvals)
}

func (f *runFlags) run(cmd *cobra.Command, args []string) error {
	path, err := pathIn(args), f.check(cmd)
	var earlier *record.Folder
	if err == nil && f.resume != "" {
		if earlier, err = openRun(f.resume); err == nil {
			path = f.inherit(cmd, args, &earlier.Manifest)
		}
	} else if err == nil && f.failed != "" {
		path, err = f.findFailed(cmd, args)
	}
	if err == nil {
		err = f.execute(cmd, path, earlier)
	}
	return f.notify.orTell(cmd, err, f.schedule, func() (string, string) { return spec.Identify(path, f.options()) })
}

// plan loads the suite, and once more if its upstreams have schemas to check it against.
func (f *runFlags) plan(cmd *cobra.Command, path string) (*spec.Suite, *engine.Plan, error) {
	suite, err := f.load(cmd, path)
	if err == nil && f.rerun != nil {
		err, f.rerun = f.narrow(cmd, suite), nil
	}
	if err != nil {
		return nil, nil, err
	}
	for _, policy := range suite.Policies {
		policy.Timeout = cmp.Or(f.approvalTimeout, policy.Timeout)
	}
	remote := f.temporal.address != ""
	plan, err := engine.NewPlan(suite, engine.Inputs{
		Selection: f.selection, Seed: f.seed, Environ: os.Environ(), Shard: engine.Shard(f.shard), Remote: remote,
		Cassettes: engine.Cassettes{Dir: cmp.Or(f.record, f.replay), Replay: f.replay != ""},
	})
	if err != nil || f.discovered != nil || remote {
		return suite, plan, err
	}
	if f.discovered, err = plan.Discover(cmd.Context()); err != nil || f.discovered == nil {
		return suite, plan, err
	}
	return f.plan(cmd, path)
}

// inherit fills in what the command line leaves out from the run being resumed, and returns the suite's path.
func (f *runFlags) inherit(cmd *cobra.Command, args []string, earlier *record.Manifest) string {
	if !cmd.Flags().Changed("seed") {
		f.seed = earlier.Seed
	}
	if !cmd.Flags().Changed("trials") {
		f.selection.Trials = earlier.Selection.Trials
	}
	if f.failed != "" { // what had failed was settled when the run began
		f.selection.Only, f.selection.Categories, f.selection.Tags = earlier.Selection.Only, earlier.Selection.Categories, earlier.Selection.Tags
	}
	if shard := earlier.Shard; shard != nil && f.shard.Of == 0 {
		f.shard = shardFlag{Index: shard.Index, Of: shard.Of}
	}
	if len(args) == 0 {
		return earlier.Path
	}
	return args[0]
}

// commandLine returns the words that run the suite the same way again.
func (f *runFlags) commandLine(path string) []string {
	words := []string{"preflight", "run", path}
	for _, file := range f.varFiles {
		words = append(words, "--var-file", file)
	}
	for _, assignment := range f.vars {
		words = append(words, "--var", assignment)
	}
	if f.selection.Trials != 0 {
		words = append(words, "--trials", strconv.Itoa(f.selection.Trials))
	}
	if f.seed != defaultSeed {
		words = append(words, "--seed", strconv.FormatInt(f.seed, 10))
	}
	if f.replay != "" {
		words = append(words, "--replay", f.replay)
	}
	if f.approvals != "auto" {
		words = append(words, "--approvals", f.approvals)
	}
	return words
}
