package console

import (
	"os"
	"strings"

	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/github"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

func inActions() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// Standard returns the process's streams. In GitHub Actions, nothing printed to them can command the runner.
func Standard() Streams {
	if inActions() {
		return Streams{os.Stdin, github.Inert(os.Stdout), github.Inert(os.Stderr)}
	}
	return Streams{os.Stdin, os.Stdout, os.Stderr}
}

// Annotate writes workflow commands, and so bypasses the [Standard] streams.
func Annotate(annotations []github.Annotation) {
	if inActions() {
		github.Write(os.Stdout, os.Getenv("GITHUB_WORKSPACE"), annotations)
	}
}

// AnnotateMistakes marks the lines of a suite that are wrong.
func AnnotateMistakes(mistakes spec.Diagnostics) {
	annotations := make([]github.Annotation, len(mistakes))
	for i, m := range mistakes {
		annotations[i] = github.Annotation{
			File: m.Source.File, Line: m.Source.Line, Title: "mistake in the suite", Message: strings.TrimSpace(m.Summary + "\n" + m.Detail),
		}
	}
	Annotate(annotations)
}

// GatePrinter returns the printer of a run whose verdict is the gate's.
func (s Streams) GatePrinter() *terminal.Printer {
	printer := terminal.New(s.Out, TerminalOptions(s.Out))
	if inActions() {
		printer.BeforeEnd = func(summary *reports.Summary) {
			Annotate(github.Annotations(summary))
			github.Notices(os.Stdout, append(summary.StandIns(), summary.NotTested()...))
		}
	}
	return printer
}
