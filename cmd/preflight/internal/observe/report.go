package observe

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/cmd/preflight/internal/suitefile"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

// report lists the tools and the guesses.
func (i Init) report(d *draft) error {
	var out strings.Builder
	fmt.Fprintf(&out, "Wrote %s, with %s and a happy path. These are guesses, and marked there:\n", filepath.Join(i.Dir, "suite.hcl"), console.Count(len(d.tools), "tool"))
	show := func(g guess) {
		fmt.Fprintf(&out, "    %s = %s (%s)\n", g.attribute, terminal.Clean(spec.Literal(g.value)), g.why)
	}
	for _, t := range d.tools {
		fmt.Fprintf(&out, "\n  %s: %s\n", terminal.Clean(t.name), terminal.Clean(cmp.Or(t.route, t.cli, "a function of the agent's own")))
		for _, g := range t.guesses() {
			show(g)
		}
	}
	if d.infersOutcome() {
		out.WriteString("\n  the agent\n")
		show(inferOutcome)
	}
	out.WriteString("\n")
	if names := d.passedVariables(); len(names) > 0 {
		fmt.Fprintf(&out, "It gets these from your shell: %s.\n", strings.Join(names, ", "))
	}
	if d.replaced != "" {
		fmt.Fprintf(&out, "Replaced with stand-ins: %s. Read the file before you commit it.\n", d.replaced)
	}
	out.WriteString(d.adviceOnReads())
	fmt.Fprintf(&out, "Next, break each of its calls in turn:\n  preflight explore%s\n", suitefile.AsArgument(i.Dir))
	_, err := io.WriteString(i.Streams.Out, out.String())
	return err
}

func (d *draft) adviceOnReads() string {
	var flags []string
	for _, t := range d.tools {
		if flag := "--allow " + terminal.Clean(t.source); t.reads() && !t.inProcess && !t.calls[0].Real && !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	if flags == nil {
		return ""
	}
	return "Some of its reads got an empty answer. For real ones, observe it with: " + strings.Join(flags, " ") + "\n"
}

// whyUnfinished returns "" if the run can be a happy path.
func whyUnfinished(trial *record.Trial, tools int) string {
	if len(trial.Problems) > 0 {
		return "The agent could not be observed: " + trial.Problems[0].Message + "."
	}
	last := trial.Processes[len(trial.Processes)-1]
	why := "The agent " + last.Exit() + "."
	switch {
	case last.EndedBy != "":
		why = "The agent had to be ended: " + strings.ReplaceAll(string(last.EndedBy), "_", " ") + "."
	case last.ExitCode == 0 && tools > 0:
		return ""
	case last.ExitCode == 0:
		why = "The agent made no request, ran no command of a service, and its model called no tool. Give it an --input that makes it act, or name its program with --cli."
	}
	const mostLines = 10
	lines := strings.Split(strings.TrimSpace(last.Stdout.String()+"\n"+last.Stderr.String()), "\n")
	if lines[0] != "" {
		why += " Its last words:\n  " + strings.Join(lines[max(0, len(lines)-mostLines):], "\n  ")
	}
	return why
}

// reportFailure keeps the draft out of the user's folder, so that the command can be run again.
func (i Init) reportFailure(why string, d *draft, text []byte) error {
	for line := range strings.SplitSeq(why, "\n") {
		fmt.Fprintf(i.Streams.Err, "%.500s\n", terminal.Clean(line))
	}
	fmt.Fprint(i.Streams.Err, "\nNo suite was written.\n", d.adviceOnReads())
	fmt.Fprintf(i.Streams.Err, "Of your variables it gets only %s. Add others with --pass-env NAME, or a chat's prompt with --prompt.\n",
		strings.Join(append([]string{"PATH", "LANG"}, d.passedVariables()...), ", "))
	if len(d.tools) == 0 {
		return exit.With(exit.Failed, nil)
	}
	kept, err := os.CreateTemp("", "preflight-draft-*.hcl")
	if err != nil {
		return err
	}
	_, err = kept.Write(text)
	fmt.Fprintf(i.Streams.Err, "If it needs more of an answer than a plain success, start from the draft in %s.\n", kept.Name())
	return cmp.Or(err, kept.Close(), exit.With(exit.Failed, nil))
}
