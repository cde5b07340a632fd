package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/run"
	"github.com/preflight/preflight/engine/fleet"
	"github.com/preflight/preflight/engine/temporal"
	"github.com/preflight/preflight/reports/terminal"
)

type workerFlags struct {
	suite    suiteFlags
	server   temporal.Server
	parallel int
}

func workerCommand() *cobra.Command {
	var f workerFlags
	cmd := &cobra.Command{
		Use:   "worker [PATH]",
		Short: "Run the trials that preflight run --temporal hands out",
		Long: "Run the trials that preflight run --temporal hands out.\n\n" +
			"PATH is this machine's copy of the suite. It is loaded again for each run, and a run of any other version is refused.\n" +
			"Secrets and sensitive variables are the worker's own. On SIGTERM it finishes the trials that it has.",
		Example: "  preflight worker examples/travel --temporal localhost:7233",
		Args:    cobra.MaximumNArgs(1),
		RunE:    f.run,
	}
	f.suite.register(cmd)
	registerTemporal(cmd, &f.server, "the Temporal server's `ADDRESS` (default $TEMPORAL_ADDRESS, or localhost:7233)")
	cmd.Flags().IntVar(&f.parallel, "parallel", run.DefaultParallel(), "run `N` trials at once")
	return cmd
}

func (f *workerFlags) run(cmd *cobra.Command, args []string) error {
	path := pathIn(args)
	if f.parallel < 1 {
		return fmt.Errorf("--parallel cannot be %d; use 1 or more", f.parallel)
	} else if _, err := os.Stat(path); err != nil { // it cannot be loaded yet, as a run brings its variables
		return fmt.Errorf("there is no suite to work on: %w", err)
	}
	logger := log.New(cmd.OutOrStdout(), "", log.LstdFlags)
	say := func(text string) {
		for line := range strings.SplitSeq(text, "\n") {
			logger.Print(terminal.Clean(line))
		}
	}
	host, _ := os.Hostname()
	worker := fleet.NewWorker(fleet.WorkerConfig{
		Name: fmt.Sprintf("%d@%s", os.Getpid(), host), Path: path, Log: say, Leaving: cmd.Context().Done(),
		Options: f.suite.options(),
	})
	defer worker.Close()
	return temporal.Work(cmd.Context(), temporal.WorkerConfig{Server: f.server, Parallel: f.parallel, Log: say}, worker)
}
