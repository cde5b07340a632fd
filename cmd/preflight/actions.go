package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/github"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

func inActions() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// guardLog keeps whatever the commands print, an agent's output above all, from commanding a GitHub runner.
func guardLog(root *cobra.Command) {
	if inActions() {
		root.SetOut(github.Inert(os.Stdout))
		root.SetErr(github.Inert(os.Stderr))
	}
}

// annotate is the one way round guardLog.
func annotate(annotations []github.Annotation) {
	if inActions() {
		github.Write(os.Stdout, os.Getenv("GITHUB_WORKSPACE"), annotations)
	}
}

func annotateMistakes(mistakes spec.Diagnostics) {
	annotations := make([]github.Annotation, len(mistakes))
	for i, m := range mistakes {
		annotations[i] = github.Annotation{
			File: m.Source.File, Line: m.Source.Line, Title: "mistake in the suite", Message: strings.TrimSpace(m.Summary + "\n" + m.Detail),
		}
	}
	annotate(annotations)
}

// newPrinter returns the printer of a run whose verdict is the gate's.
func newPrinter(cmd *cobra.Command) *terminal.Printer {
	printer := terminal.New(cmd.OutOrStdout(), terminalOptions(cmd.OutOrStdout()))
	if inActions() {
		printer.BeforeEnd = func(s *reports.Summary) {
			annotate(github.Annotations(s))
			github.Notices(os.Stdout, s.StandIns())
		}
	}
	return printer
}
