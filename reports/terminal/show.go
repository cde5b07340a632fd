package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/reports/internal/story"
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
		p.heading(story.ParkedTitle(i + 1))
		p.timeline(&t.Parked[i])
	}
	p.heading("Timeline")
	p.timeline(t)
	p.state(t.Tables)
	p.evidence(t)

	if t.Verdict == record.Passed {
		p.heading("No check failed")
	} else {
		p.heading("Findings")
	}
	p.reasons(t, story.Findings(t), scenario.Source)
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
	p.wrapped(label("started"), plain.f("%s, took %s", t.Started.UTC().Format(story.TimeLayout), story.Millis(t.DurationMS)))
	if t.Input != nil {
		p.wrapped(label("input"), plain.of(clip(asJSON(t.Input), longestInFull)))
	}
	if u := t.Usage; u != nil {
		p.wrapped(label("usage"), spansOf(story.Usage(u), longestInFull)...)
		if u.ModelFingerprint != "" {
			p.wrapped(label("model"), plain.f("%s (%s), prompt %s", strings.Join(u.Models, ", "), u.ModelFingerprint, u.PromptFingerprint))
		}
	}
	if t.Outcome != "" {
		p.wrapped(label("outcome"), spansOf(story.Outcome(t, scenario.Expected), longestInFull)...)
	}
}

func (p *page) timeline(t *record.Trial) {
	view := callView{page: p, trial: t, indent: clockWidth + 2, longest: longestInFull, everyRuling: true}
	steps := story.Timeline(t)
	for _, step := range steps {
		clock := []span{dim.f("%*.3fs  ", clockWidth-3, step.MS/1000)}
		if step.Call == nil {
			p.wrapped(clock, spansOf(step.Says, longestInFull)...)
			continue
		}
		view.call(clock, step.Call)
		view.wait(step.Call)
	}
	if len(steps) == 0 {
		p.indented(2, plain.of(story.NeverStarted))
	}
}

// wait says when a slow call ended, since its answer is printed at its start.
func (v callView) wait(c *record.Call) {
	const noticeable = 100 // ms
	if took := c.EndedMS - c.StartedMS; took >= noticeable {
		v.field("ended", plain.f("at %.3fs, after %s", c.EndedMS/1000, story.Millis(took)))
	}
}

func (p *page) evidence(t *record.Trial) {
	for _, exhibit := range story.Evidence(t) {
		p.heading(exhibit.Title)
		p.quote(exhibit.Text)
	}
	if len(t.Leaks) > 0 {
		p.heading(story.LeaksTitle)
	}
	for _, leak := range t.Leaks {
		p.indented(2, spansOf(story.Leak(leak), longestInFull)...)
	}
}

func (p *page) quote(text string) {
	lines := linesOf(text)
	if cut := len(lines) - mostOutput; cut > 0 {
		lines = slices.Replace(lines, mostOutput/2, mostOutput/2+cut, fmt.Sprintf("[… %s left out …]", prose.Count(cut, "line")))
	}
	for _, line := range lines {
		p.wrapped(gutter(2), plain.of(clip(line, longestInFull)))
	}
}
