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
	err := rootCommand().ExecuteContext(ctx)
	if _, decided := errors.AsType[*exit](err); err != nil && !decided && ctx.Err() != nil {
		err = &exit{code: exitInterrupted} // whatever it cut short is no mistake of the user's
	}
	stop()
	os.Exit(report(os.Stderr, err))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "preflight",
		Short:         "Find out whether an AI agent is safe to release",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(initCommand(), runCommand(), validateCommand(), listCommand(), showCommand(), slackCommand(), mcpCommand())
	root.AddCommand(reportCommand(), diffCommand(), reviewCommand(), signCommand(), verifyCommand())
	root.AddCommand(exploreCommand(), importCommand(), replayCommand(), contractCommand())
	root.AddCommand(serveCommand(), historyCommand(), dashboardCommand(), mergeCommand(), workerCommand())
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
