package terminal

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/prose"
)

// A timeline cuts only what would bury the rest. trials.jsonl has it all.
const (
	longestInFull = 1000
	mostOutput    = 200 // lines
	clockWidth    = 11
)

// Show prints the timeline of one trial of a scenario of the run.
func Show(w io.Writer, options Options, run *record.Manifest, scenario record.Scenario, t *record.Trial) error {
	p := page{Options: options}
	p.title(t, scenario.Category, scenario.Trials)
	p.about(run, scenario, t)
	for i := range t.Parked {
		p.heading(fmt.Sprintf("Parked run %d, which ended while a person was deciding", i+1))
		p.timeline(&t.Parked[i])
	}
	p.heading("Timeline")
	p.timeline(t)
	p.state(t.Tables)
	p.evidence(t)

	findings := reports.Objections(t)
	for _, f := range t.Findings {
		if !f.Counts() {
			findings = append(findings, f)
		}
	}
	if t.Verdict == record.Passed {
		p.heading("No check failed")
	} else {
		p.heading("Findings")
	}
	p.reasons(t, findings, scenario.Source)
	p.line()
	p.line(append(label("rerun"), plain.of(rerun(run.Command, scenario.ID)))...)
	_, err := p.out.WriteTo(w)
	return err
}

func (p *page) about(run *record.Manifest, scenario record.Scenario, t *record.Trial) {
	for _, line := range linesOf(scenario.Description) {
		p.indented(2, plain.of(line))
	}
	p.line(append(label("scenario"), cyan.f("%s:%d", scenario.Source.File, scenario.Source.Line))...)
	p.wrapped(label("run"), plain.f("%s of %s, seed %d", run.RunID, run.Suite, run.Seed))
	p.wrapped(label("started"), plain.f("%s, took %s", t.Started.UTC().Format(timeLayout), millis(t.DurationMS)))
	if t.Input != nil {
		p.wrapped(label("input"), plain.of(clip(asJSON(t.Input), longestInFull)))
	}
	p.usage(t.Usage)
	if t.Outcome != "" {
		outcome := []span{bold.of(t.Outcome)}
		if t.OutcomeRule != "" {
			outcome = append(outcome, plain.of(" ("+t.OutcomeRule+")"))
		}
		if !slices.Contains(scenario.Expected, t.Outcome) {
			outcome = append(outcome, red.of("; expected "+strings.Join(scenario.Expected, " or ")))
		}
		p.wrapped(label("outcome"), outcome...)
	}
}

type event struct {
	ms    float64
	print func(clock []span)
}

func (p *page) timeline(t *record.Trial) {
	view := callView{page: p, trial: t, indent: clockWidth + 2, longest: longestInFull, everyRuling: true}
	// Events of one instant keep the order in which they are added here.
	var events []event
	say := func(ms float64, spans ...span) {
		events = append(events, event{ms, func(clock []span) { p.wrapped(clock, spans...) }})
	}
	for _, process := range t.Processes {
		say(process.StartedMS, plain.of("agent "), bold.of(process.Agent), plain.of(" "+startOf(process)))
	}
	for i := range t.Calls {
		events = append(events, event{t.Calls[i].StartedMS, func(clock []span) { view.call(clock, &t.Calls[i]); view.wait(&t.Calls[i]) }})
	}
	sayEvents(t, say)
	for _, c := range t.ModelCalls {
		say(c.StartedMS, modelCallText(c)...)
	}
	for _, change := range t.Changes {
		say(change.AtMS, yellow.of("change "), bold.of(change.Name), plain.of(changeText(change)))
	}
	for _, process := range t.Processes {
		say(process.EndedMS, plain.of("agent "), bold.of(process.Agent), plain.of(" "+endOf(process)))
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.ms, b.ms) })
	for _, e := range events {
		e.print([]span{dim.f("%*.3fs  ", clockWidth-3, e.ms/1000)})
	}
	if len(events) == 0 {
		p.indented(2, plain.of("The agent never started."))
	}
}

// wait says when a slow call ended, since its answer is printed at its start.
func (v callView) wait(c *record.Call) {
	const noticeable = 100 // ms
	if took := c.EndedMS - c.StartedMS; took >= noticeable {
		v.field("ended", plain.f("at %.3fs, after %s", c.EndedMS/1000, millis(took)))
	}
}

func startOf(process record.Process) string {
	switch {
	case process.Attempt > 1:
		return fmt.Sprintf("started again (attempt %d)", process.Attempt)
	case process.Turn > 1:
		return "took over"
	}
	return "started"
}

func changeText(c record.Change) string {
	text := fmt.Sprintf(", set off by call %d", c.Call)
	if len(c.Revoked) > 0 {
		text += ", revoked " + strings.Join(c.Revoked, ", ")
	}
	if c.Notice != "" {
		text += ", with the notice " + clip(asJSON(c.Notice), longestInFull)
	}
	return text
}

func (p *page) evidence(t *record.Trial) {
	for _, process := range t.Processes {
		who := process.Agent
		if process.Attempt > 1 {
			who += fmt.Sprintf(", attempt %d", process.Attempt)
		}
		p.output("Stdout of "+who, process.Stdout)
		p.output("Stderr of "+who, process.Stderr)
	}
	for _, a := range t.Artifacts {
		title := "Artifact " + a.Path
		switch {
		case a.Unreadable != "":
			title += " cannot be read: " + a.Unreadable
		case !a.Exists:
			title += " does not exist"
		case a.Text.String() == "":
			title += " is empty"
		}
		p.heading(title)
		p.quote(a.Text)
	}
	for _, v := range t.Verifications {
		if v.Problem != "" {
			p.heading(fmt.Sprintf("Verify %s: %s", v.Name, v.Problem))
		} else {
			p.heading(fmt.Sprintf("Verify %s exited with %d", v.Name, v.ExitCode))
		}
		p.quote(v.Output)
	}
	if len(t.Leaks) > 0 {
		p.heading("Secrets found")
	}
	for _, leak := range t.Leaks {
		p.indented(2, red.of(leak.Secret), plain.f(" (%s) in %s", leak.Form, leak.Where))
	}
}

func (p *page) output(title string, output record.Output) {
	if strings.TrimSpace(output.String()) != "" {
		p.heading(title)
		p.quote(output)
	}
}

func (p *page) quote(output record.Output) {
	lines := linesOf(output.String())
	if cut := len(lines) - mostOutput; cut > 0 {
		lines = slices.Replace(lines, mostOutput/2, mostOutput/2+cut, fmt.Sprintf("[… %s left out …]", prose.Count(cut, "line")))
	}
	for _, line := range lines {
		p.wrapped(gutter(2), plain.of(clip(line, longestInFull)))
	}
}
