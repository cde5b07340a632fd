// Preflight runs an acceptance matrix against an AI agent and says whether it is safe to release.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/spec"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	// Piping into head must not cost the run its report.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	root := rootCommand()
	std := console.Standard()
	root.SetOut(std.Out)
	root.SetErr(std.Err)
	err := root.ExecuteContext(ctx)
	if err != nil && !exit.Decided(err) && ctx.Err() != nil {
		err = exit.With(exit.Interrupted, nil) // an error caused by the interrupt is not a usage error
	}
	stop()
	os.Exit(report(root.ErrOrStderr(), err))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "preflight",
		Short: "Find out whether an AI agent is safe to release",
		Example: "  preflight init  # a starter suite and a small agent\n" +
			"  preflight init --observe --input TASK -- python3 agent.py  # or a suite for your own\n  preflight run",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.SetVersionTemplate("preflight {{.Version}}\n")
	cobra.EnableCommandSorting = false // each group is in the order of use
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Start here", initCommand(), runCommand(), showCommand(), exploreCommand(), doctorCommand())
	group("Write a suite", debugCommand(), validateCommand(), listCommand(), fmtCommand(), importCommand(), replayCommand(), contractCommand())
	group("Connect", mcpCommand(), slackCommand())
	group("Decide on a release", reportCommand(), diffCommand(), reviewCommand(), signCommand(), verifyCommand())
	group("Run nightly, and at scale", serveCommand(), historyCommand(), dashboardCommand(), mergeCommand(), workerCommand())
	root.AddCommand(versionCommand())
	showUsageOnWrongArgs(root)
	addCompletion(root)
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  preflight help run"
	return root
}

// showUsageOnWrongArgs adds what a command takes to Cobra's bare count of arguments.
func showUsageOnWrongArgs(cmd *cobra.Command) {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w\nUsage: %s", err, cmd.UseLine())
			}
			return nil
		}
	}
	for _, sub := range cmd.Commands() {
		showUsageOnWrongArgs(sub)
	}
}

func report(stderr io.Writer, err error) int {
	if err == nil {
		return 0
	}
	code := exit.Usage
	if e, ok := errors.AsType[*exit.Error](err); ok {
		code, err = e.Code, e.Cause
	}
	if mistakes, ok := errors.AsType[spec.Diagnostics](err); ok {
		console.AnnotateMistakes(mistakes)
		fmt.Fprintf(stderr, "%s\n\n%s; nothing ran.\n", mistakes, console.Count(len(mistakes), "mistake"))
	} else if err != nil {
		fmt.Fprintln(stderr, "error:", err)
	}
	return code
}
