// Package console is what commands share in talking to a terminal or a CI log.
package console

import (
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

// Streams are a command's input and output.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Warn prints a warning, whose text may come from anyone.
func (s Streams) Warn(text string) { fmt.Fprintln(s.Err, "warning:", terminal.Clean(text)) }

// LoadSuite loads a suite, and prints its warnings.
func (s Streams) LoadSuite(ctx context.Context, path string, options spec.Options) (*spec.Suite, error) {
	suite, err := spec.LoadContext(ctx, path, options)
	if err == nil && len(suite.Warnings) > 0 {
		fmt.Fprintf(s.Err, "%s\n\n", suite.Warnings)
	}
	return suite, err
}

// Count returns a number with its noun, as in "2 tools".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// IsTerminal reports whether the stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// TerminalOptions says how to print to w.
func TerminalOptions(w io.Writer) terminal.Options {
	if !IsTerminal(w) || os.Getenv("TERM") == "dumb" {
		return terminal.Options{}
	}
	width, _, _ := term.GetSize(int(w.(*os.File).Fd()))
	return terminal.Options{Color: os.Getenv("NO_COLOR") == "", Live: true, Width: width}
}
