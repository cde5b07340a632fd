package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/preflight/preflight/cmd/preflight/internal/run"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
)

func runCommand() *cobra.Command {
	var suite suiteFlags
	var r run.Run
	cmd := &cobra.Command{
		Use:   "run [PATH]",
		Short: "Run a suite against its agent and report pass or fail",
		Long: "Run a suite against its agent and report pass or fail.\n\n" +
			"PATH is a folder of *.hcl files, or one file. The exit code is 0 if the gate passed, 1 if it failed,\n" +
			"2 if the suite or the command line is wrong, 3 if something could not be judged, 130 if interrupted.",
		Example: "  preflight run\n  preflight run examples/travel --category retry --trials 20\n  preflight run --failed --fail-fast",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.Streams, r.Load, r.Given = streams(cmd), suite.options(), map[string]bool{}
			cmd.Flags().Visit(func(flag *pflag.Flag) { r.Given[flag.Name] = true })
			if len(args) > 0 && args[0] == "" { // an unset shell variable must not run whatever suite is here
				return errors.New("PATH is empty; name the suite's folder or file")
			} else if len(args) > 0 {
				r.Path = args[0]
			}
			return r.Run(cmd.Context())
		},
	}
	suite.register(cmd)
	registerSelection(cmd, &r.Selection)
	flags := cmd.Flags()
	flags.StringVar(&r.Location.Out, "out", "", "the run's folder `DIR` (default "+runs.Dir+"/<run id>)")
	flags.StringVar(&r.Resume, "resume", "", "finish the interrupted run in `DIR`")
	flags.StringVar(&r.Failed, "failed", "", "rerun what did not pass in this suite's newest run, or in --failed=`RUN`")
	flags.Lookup("failed").NoOptDefVal = run.Newest
	flags.BoolVar(&r.FailFast, "fail-fast", false, "start no more trials once the gate is sure to fail")
	flags.IntVar(&r.Selection.Trials, "trials", 0, "run each scenario `N` times, whatever the suite says")
	flags.IntVar(&r.Parallel, "parallel", run.DefaultParallel(), "run `N` trials at once")
	flags.Int64Var(&r.Seed, "seed", record.DefaultSeed, "the seed `N` of the ids that simulated tools make")
	flags.StringVar(&r.Approvals, "approvals", record.DefaultApprovals, "who decides approvals: `MODE` is "+strings.Join(run.ApprovalModes, ", "))
	flags.StringVar(&r.Record, "record", "", "save the answers of the model and of real tools as cassettes in `DIR`")
	flags.StringVar(&r.Replay, "replay", "", "answer for the model and real tools from the cassettes in `DIR`")
	flags.StringVar(&r.Baseline, "baseline", "", "compare with the earlier `RUN` in every report; the exit code stays the gate's")
	flags.Var((*shardFlag)(&r.Shard), "shard", "run part `I/N` of the trials, from 1; preflight merge judges the whole")
	registerNotify(cmd, &r.Notify)
	registerTemporal(cmd, &r.Temporal.Server, "run the trials on the workers of the Temporal server at `ADDRESS`, as host:port")
	flags.DurationVar(&r.Temporal.Silence, "worker-timeout", 30*time.Second, "with --temporal, a worker that is silent for this `DURATION` is lost")
	flags.DurationVar(&r.Temporal.Wait, "worker-wait", 5*time.Minute, "with --temporal, give up after this `DURATION` with no worker")
	cmd.MarkFlagsMutuallyExclusive("record", "replay")
	return cmd
}

const maxShards = 1000

type shardFlag engine.Shard

func (s *shardFlag) Type() string { return "shard" }

func (s *shardFlag) String() string {
	if s.Of == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Of)
}

func (s *shardFlag) Set(text string) error {
	index, of, _ := strings.Cut(text, "/")
	s.Index, _ = strconv.Atoi(index)
	s.Of, _ = strconv.Atoi(of)
	if s.Index < 1 || s.Index > s.Of || s.Of > maxShards {
		return fmt.Errorf("write I/N, as in 2/4, with I from 1 to N and N up to %d; add 1 to an index that counts from 0", maxShards)
	}
	return nil
}
