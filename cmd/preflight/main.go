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
	"golang.org/x/term"

	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitUnjudged    = 3
	exitInterrupted = 130
)

// An exit ends the program with a code other than exitUsage, after printing its cause if it has one.
type exit struct {
	code  int
	cause error
}

func (e *exit) Error() string { return fmt.Sprint(e.cause) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	// Piping into head must not cost the run its report.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	root := rootCommand()
	guardLog(root)
	err := root.ExecuteContext(ctx)
	if _, decided := errors.AsType[*exit](err); err != nil && !decided && ctx.Err() != nil {
		err = &exit{code: exitInterrupted} // whatever it cut short is no mistake of the user's
	}
	stop()
	os.Exit(report(root.ErrOrStderr(), err))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "preflight",
		Short: "Find out whether an AI agent is safe to release",
		Example: "  preflight init                      # a starter suite and a small agent\n" +
			"  preflight init -- python3 agent.py  # or a suite for your own\n  preflight run",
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
	group("Write a suite", validateCommand(), listCommand(), fmtCommand(), importCommand(), replayCommand(), contractCommand())
	group("Connect", mcpCommand(), slackCommand())
	group("Decide on a release", reportCommand(), diffCommand(), reviewCommand(), signCommand(), verifyCommand())
	group("Run nightly, and at scale", serveCommand(), historyCommand(), dashboardCommand(), mergeCommand(), workerCommand())
	root.AddCommand(versionCommand())
	addCompletion(root)
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  preflight help run"
	return root
}

// report prints an error and returns the exit code.
func report(stderr io.Writer, err error) int {
	if err == nil {
		return 0
	}
	code := exitUsage
	if e, ok := errors.AsType[*exit](err); ok {
		code, err = e.code, e.cause
	}
	if mistakes, ok := errors.AsType[spec.Diagnostics](err); ok {
		annotateMistakes(mistakes)
		fmt.Fprintf(stderr, "%s\n\n%s; nothing ran.\n", mistakes, count(len(mistakes), "mistake"))
	} else if err != nil {
		fmt.Fprintln(stderr, "error:", err)
	}
	return code
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func terminalOptions(w io.Writer) terminal.Options {
	if !isTerminal(w) || os.Getenv("TERM") == "dumb" {
		return terminal.Options{}
	}
	width, _, _ := term.GetSize(int(w.(*os.File).Fd()))
	return terminal.Options{Color: os.Getenv("NO_COLOR") == "", Live: true, Width: width}
}
