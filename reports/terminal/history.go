package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/history"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/reports/internal/story"
)

// History prints the runs in dir and how their scenarios went. With picked, it prints only the view's scenarios, and all of them.
func History(w io.Writer, options Options, v *history.View, dir string, picked bool) error {
	p := page{Options: options}
	switch {
	case picked:
	case len(v.Runs) == 0:
		p.line(plain.f("There is no run in %s; start one with preflight run.", dir))
	default:
		p.line(bold.of("Runs"), dim.f(" in %s, newest first; times are in UTC", dir))
		p.pastRuns(v.Runs)
		if v.RunsLeftOut > 0 {
			p.line(dim.f("… and %d earlier; --last shows more", v.RunsLeftOut))
		}
	}
	for _, t := range v.Tracks {
		if p.out.Len() > 0 {
			p.line()
		}
		p.line(bold.of(t.Name), dim.f(": the last %s, oldest first", prose.Count(len(t.Runs), "run")))
		p.strips(t, picked)
		if results := t.Scenarios; picked && len(results) == 1 {
			p.pastResults(results[0].Results)
		} else if !picked {
			p.flakiest(t)
			p.trends(t.Trend)
		}
	}
	if len(v.Tracks) > 0 {
		p.line()
		p.wrapped(nil, dim.of(". passed   F failed   ~ passed, but not every trial   E error   B blocked   s skipped   _ not run or not finished"))
	}
	p.pendingApprovals(v.Waiting)
	if len(v.Damaged) > 0 {
		p.heading("Cannot be read")
	}
	for _, d := range v.Damaged {
		p.wrapped(bullet, magenta.of(d.Folder), plain.of(": "+d.Problem))
	}
	_, err := p.out.WriteTo(w)
	return err
}

// runIDWidth keeps an id whole in a narrow table, so that it can be copied.
const runIDWidth = len("20060102-150405-abcdef")

func timeOf(t time.Time) string { return t.UTC().Format(time.DateTime) }

func commitOf(m history.Moment) string {
	return history.Agent{Commit: m.Commit, Dirty: m.Dirty}.Short()
}

func momentText(m history.Moment) string {
	text := timeOf(m.Started) + " in run " + m.Folder
	if m.Commit != "" {
		text += " at " + commitOf(m)
	}
	return text
}

func costText(cost float64) string { return fmt.Sprintf("%.4f", cost) }

// figureOr returns a figure, or the empty text that lets a column of unknowns be left out.
func figureOr(value *float64, format func(float64) string) span {
	if value == nil {
		return span{}
	}
	return plain.of(format(*value))
}

func (p *page) pastRuns(runs []*history.Run) {
	g := grid{columns: []column{
		{title: "Run", least: runIDWidth}, {title: "Started", spare: 1}, {title: "Suite", spare: 4}, {title: "Verdict"}, {title: "Scenarios", least: 12, spare: 6},
		{title: "Commit", spare: 5}, {title: "Cost", number: true, spare: 3}, {title: "Median", number: true, spare: 2},
	}}
	for _, r := range runs {
		verdict := strings.Join(append([]string{string(r.Verdict)}, r.Notes()...), ", ")
		g.rows = append(g.rows, []span{
			plain.of(r.Folder), plain.of(timeOf(r.Started)), plain.of(r.Track()), pastStyle(r.Verdict).of(verdict), plain.of(r.Tally()),
			plain.of(r.Agent("").Short()), figureOr(r.Cost, costText), figureOr(r.MedianMS, story.Millis),
		})
	}
	p.table(g)
}

func pastStyle(verdict record.Verdict) style {
	if verdict == history.Unfinished {
		return dim
	}
	return styleOf(verdict)
}

func (p *page) strips(t history.TrackView, all bool) {
	const most, widestAligned = 40, 48
	shown := t.Scenarios
	if !all {
		shown = shown[:min(len(shown), most)]
	}
	idWidth := 0
	for _, s := range shown {
		idWidth = max(idWidth, min(width(s.ID), widestAligned))
	}
	for _, s := range shown {
		line := append([]span{spaces(2)}, stripOf(s.Strip)...)
		line = append(line, plain.of("  "+pad(s.ID, idWidth)))
		if s.Retired {
			line = append(line, dim.of("  no longer run"))
		} else if s.Flaky != nil {
			line = append(line, yellow.of("  flaky"))
		}
		p.line(line...)
		if f := s.Failing; f != nil {
			text := fmt.Sprintf(" %s (%s); ", momentText(f.First), prose.Count(f.Failures, "run"))
			if f.LastGood != nil {
				text += "last passed " + momentText(*f.LastGood) + "; "
			}
			p.indented(4, red.of("first failed"), plain.of(text+f.Cause))
		}
		if all && s.Flaky != nil {
			p.indented(4, plain.of(s.Flaky.String()))
		}
	}
	if left := len(t.Scenarios) - len(shown); left > 0 {
		p.line(dim.f("  … and %d more; preflight history '*' shows all", left))
	}
}

func stripOf(marks []history.Mark) []span {
	var spans []span
	for _, mark := range marks {
		s := map[history.Mark]span{
			history.Passed: green.of("."), history.Failed: red.bold().of("F"), history.Error: magenta.of("E"),
			history.Blocked: yellow.of("B"), history.Skipped: dim.of("s"),
		}[mark.Plain()]
		if mark.Gap() {
			s = dim.of("_")
		} else if mark.Mixed() && mark.Plain() == history.Passed {
			s = yellow.of("~")
		}
		if last := len(spans) - 1; last >= 0 && spans[last].style == s.style {
			spans[last].text += s.text
		} else {
			spans = append(spans, s)
		}
	}
	return spans
}

func (p *page) flakiest(t history.TrackView) {
	const most = 10
	if len(t.Flakiest) > 0 {
		p.heading("  Flakiest")
	}
	for _, id := range t.Flakiest[:min(len(t.Flakiest), most)] {
		s := t.Scenarios[slices.IndexFunc(t.Scenarios, func(s history.ScenarioView) bool { return s.ID == id })]
		p.indented(2, yellow.of(id), plain.of(": "+s.Flaky.String()))
	}
	p.more(len(t.Flakiest) - most)
}

func (p *page) trends(points []history.Point) {
	if len(points) == 0 {
		return
	}
	var cost, median, p95 []*float64
	for _, point := range points {
		cost, median, p95 = append(cost, point.MeanCost), append(median, point.MedianMS), append(p95, point.P95MS)
	}
	p.heading("  Trends, for one trial")
	p.sparkline("cost", cost, costText)
	p.sparkline("median latency", median, story.Millis)
	p.sparkline("p95 latency", p95, story.Millis)
}

// sparkline draws from zero, so that noise does not look like a trend.
func (p *page) sparkline(name string, values []*float64, format func(float64) string) {
	var known []float64
	for _, value := range values {
		if value != nil {
			known = append(known, max(0, *value))
		}
	}
	lead := plain.of("  " + pad(name, 16))
	if len(known) == 0 {
		p.line(lead, dim.of("unknown"))
		return
	}
	bars, highest := []rune("▁▂▃▄▅▆▇█"), slices.Max(known)
	var line []rune
	latest := ""
	for _, value := range values {
		switch {
		case value == nil:
			line, latest = append(line, '?'), "unknown"
		case *value <= 0:
			line, latest = append(line, bars[0]), format(*value)
		default:
			line, latest = append(line, bars[int(*value/highest*float64(len(bars)-1)+0.5)]), format(*value)
		}
	}
	p.line(lead, cyan.of(string(line)), plain.of("  "+latest), dim.f(" (%s to %s)", format(slices.Min(known)), format(highest)))
}

func (p *page) pastResults(results []history.ResultView) {
	g := grid{columns: []column{
		{title: "Run", least: runIDWidth}, {title: "Commit", spare: 5}, {title: "Verdict"}, {title: "Passed", number: true, spare: 3},
		{title: "Cost", number: true, spare: 2}, {title: "Latency", number: true, spare: 1}, {title: "Why", least: 16, spare: 4},
	}}
	var cost, latency []*float64
	for _, r := range results {
		if !r.Mark.Gap() {
			cost, latency = append(cost, r.MeanCost), append(latency, r.MeanMS)
		}
		verdict := r.Mark.String()
		g.rows = append(g.rows, []span{
			plain.of(r.Folder), plain.of(commitOf(r.Moment)), pastStyle(record.Verdict(verdict)).of(verdict), plain.f("%d/%d", r.Passed, r.Trials),
			figureOr(r.MeanCost, costText), figureOr(r.MeanMS, story.Millis), plain.of(strings.Join(strings.Fields(r.Reason), " ")),
		})
	}
	slices.Reverse(g.rows)
	p.line()
	p.sparkline("cost", cost, costText)
	p.sparkline("latency", latency, story.Millis)
	p.table(g)
}

func (p *page) pendingApprovals(waiting []history.Approval) {
	if len(waiting) > 0 {
		p.heading("Pending approvals")
	}
	for _, a := range waiting {
		p.wrapped(bullet, yellow.of(a.Tool), plain.of(" "+a.Args))
		about := fmt.Sprintf("%s in run %s, under the policy %s; asked via %s until %s", a.Scenario, a.Folder, a.Policy, a.Via, timeOf(a.Expires))
		if len(a.ApprovedBy) > 0 {
			about += "; approved so far by " + strings.Join(a.ApprovedBy, ", ")
		}
		p.indented(4, dim.of(about))
	}
}
