package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/approvals/slack"
	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/doctor"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

type doctorFlags struct {
	suite suiteFlags
	runs  string
}

func doctorCommand() *cobra.Command {
	var f doctorFlags
	cmd := &cobra.Command{
		Use:   "doctor [PATH]",
		Short: "Check that this machine has all that a suite needs",
		Long: "Check a suite's commands, secrets, upstreams, model and Slack, and name each fix.\n\n" +
			"It starts no agent, calls no tool, spends no token and posts nothing. The exit code is 1 if there is a problem.",
		Example: "  preflight doctor\n  preflight doctor examples/travel",
		Args:    cobra.MaximumNArgs(1),
		RunE:    f.examine,
	}
	f.suite.register(cmd)
	cmd.Flags().StringVar(&f.runs, "runs", runs.Dir, "the folder `DIR` that will hold the runs")
	return cmd
}

func (f *doctorFlags) examine(cmd *cobra.Command, args []string) error {
	path := pathIn(args)
	suite, err := f.suite.load(cmd, path)
	if err != nil {
		return err
	}
	// A remote plan does not stop at the first secret that is missing.
	plan, err := engine.NewPlan(suite, engine.Inputs{Environ: os.Environ(), Remote: true})
	if err != nil {
		return err
	}
	list := newChecklist(cmd, plan.Redact)
	list.add(slack.Fine, fmt.Sprintf("the suite loads: %s, %s, %s", console.Count(len(suite.Scenarios), "scenario"), console.Count(len(suite.Tools), "tool"), console.Count(len(suite.Agents), "agent")))
	list.checkFolder("the runs folder", f.runs, true, "run from a folder of your own, or give --out")
	list.checkFolder("the temporary folder", os.TempDir(), false, "set TMPDIR to a folder of your own")
	options := f.suite.options()
	options.Discovered = doctor.Examine(cmd.Context(), plan, func(s doctor.Symptom) {
		if s.Source.File != "" && s.Level != doctor.Sound {
			s.Text = fmt.Sprintf("%s:%d: %s", s.Source.File, s.Source.Line, s.Text)
		}
		list.add(slack.Level(s.Level), s.Text)
	})
	if len(options.Discovered) > 0 {
		_, err := spec.LoadContext(cmd.Context(), path, options)
		mistakes, _ := errors.AsType[spec.Diagnostics](err)
		for _, m := range mistakes {
			list.add(slack.Problem, fmt.Sprintf("%s:%d: %s. %s", m.Source.File, m.Source.Line, m.Summary, m.Detail))
		}
	}
	needsSlack := plan.NeedsPeople() || suite.Gate.ReviewedInSlack()
	switch {
	case suite.Slack == nil && slices.ContainsFunc(suite.Policies, func(p *spec.Policy) bool { return neverScripted(suite, p) }):
		list.add(slack.Warning, "a policy needs decisions that no script gives, and there is no slack block; add one, or script them with approval blocks")
	case suite.Slack == nil:
	case os.Getenv("SLACK_BOT_TOKEN") == "" && !needsSlack:
		list.add(slack.Warning, "Slack is not checked, as SLACK_BOT_TOKEN is not set. No approval needs it; export it for --approvals slack or a digest")
	default:
		err = slack.Check(cmd.Context(), suite, os.Getenv, func(f slack.Finding) { list.add(f.Level, "Slack: "+f.Text) })
	}
	return list.end(cmd, err)
}

// neverScripted reports whether only a person could ever decide under the policy.
func neverScripted(suite *spec.Suite, policy *spec.Policy) bool {
	live := slices.ContainsFunc(policy.Tools, func(name string) bool { return suite.Tool(name).Live() })
	scripted := slices.ContainsFunc(suite.Scenarios, func(s *spec.Scenario) bool { return s.Approvals[policy.Name] != nil })
	return policy.Action == spec.RequireApproval && (live || !scripted)
}

type checklist struct {
	out    io.Writer
	redact func(string) string
	found  map[slack.Level]int
}

func newChecklist(cmd *cobra.Command, redact func(string) string) *checklist {
	return &checklist{out: cmd.OutOrStdout(), redact: redact, found: map[slack.Level]int{}}
}

func (c *checklist) add(level slack.Level, text string) {
	c.found[level]++
	for line := range strings.SplitSeq(strings.TrimSpace(c.redact(text)), "\n") {
		fmt.Fprintf(c.out, "%-8s %s\n", level, terminal.Clean(line))
		level = ""
	}
}

func (c *checklist) end(cmd *cobra.Command, err error) error {
	if cmd.Context().Err() != nil {
		return exit.With(exit.Interrupted, nil)
	} else if err != nil {
		return err
	}
	fmt.Fprintf(c.out, "\n%s, %s.\n", console.Count(c.found[slack.Problem], "problem"), console.Count(c.found[slack.Warning], "warning"))
	if c.found[slack.Problem] > 0 {
		return exit.With(exit.Failed, nil)
	}
	return nil
}

// checkFolder tests that dir is writable, or its nearest existing parent if a run would create it. It leaves no file.
func (c *checklist) checkFolder(what, dir string, runCreatesIt bool, fix string) {
	nearest := dir
	for runCreatesIt && nearest != filepath.Dir(nearest) {
		if _, err := os.Lstat(nearest); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		nearest = filepath.Dir(nearest)
	}
	probe, err := os.MkdirTemp(nearest, ".preflight-doctor-")
	if err != nil {
		c.add(slack.Problem, fmt.Sprintf("cannot write to %s %s: %v; %s", what, dir, errors.Unwrap(err), fix))
		return
	}
	_ = os.Remove(probe)
	c.add(slack.Fine, fmt.Sprintf("%s %s is writable", what, dir))
}
