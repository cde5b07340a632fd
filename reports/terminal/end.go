package terminal

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/reports/internal/story"
)

const (
	mostRemarks = 40
	// mostFilters is how many words of a selection are spelt out. A rerun of failures may have thousands.
	mostFilters = 40
)

var bullet = []span{dim.of("  - ")}

func (p *page) end(s *reports.Summary, dir string, took time.Duration, cutShort string) {
	for _, example := range s.Examples {
		p.failure(s, example, dir)
	}
	if s.LeftOut > 0 {
		p.line()
		p.indented(0, bold.f("… and %s of failure, left out here.", prose.Count(s.LeftOut, "more kind")),
			plain.f(" %s has every scenario's first failure.", record.JSONReport))
	}
	p.inconsistencies(s)
	for _, r := range unmet(s) {
		p.line()
		p.requirement(r)
	}
	p.waivers(s)
	p.caveats(s)
	p.flaky(s)
	p.baseline(s.Baseline)
	p.line()
	p.matrix(s)
	p.unreached(s, dir)
	p.line()
	for _, caveat := range s.Caveats {
		p.indented(0, yellow.of(caveat))
	}
	p.line(dim.of("Report: "), plain.of(filepath.Join(dir, record.HTMLReport)))
	if s.Interrupted && !s.Scheduled { // the daemon resumes its own
		filter := flags(s.Selection)
		if len(filter) > mostFilters {
			filter = []string{"--failed"} // with --resume, it keeps the run's own selection
		}
		p.line(dim.of("Resume: "), plain.of(shell(slices.Concat(s.Command, filter, []string{"--resume", dir})...)))
	}
	p.verdict(s, took, cutShort)
}

// remarks gathers what many scenarios have in common, to say it once.
type remarks struct {
	order  []remark
	places map[remark][]string
}

type remark struct{ subject, text string }

func (r *remarks) add(subject, text, place string) {
	key := remark{subject, text}
	if r.places == nil {
		r.places = map[remark][]string{}
	}
	if r.places[key] == nil {
		r.order = append(r.order, key)
	}
	r.places[key] = append(r.places[key], place)
}

func (p *page) remarks(title string, r remarks) {
	if len(r.order) == 0 {
		return
	}
	p.heading(title)
	for _, key := range r.order[:min(len(r.order), mostRemarks)] {
		where := prose.Some(r.places[key], 3)
		if key.subject != "" {
			where = " in " + where
		}
		text := clip(strings.Join(strings.Fields(key.text), " "), longestMessage)
		p.wrapped(bullet, yellow.of(key.subject), plain.of(where+": "+text))
	}
	p.more(len(r.order) - mostRemarks)
}

func (p *page) more(rest int) {
	if rest > 0 {
		p.indented(2, dim.f("… and %d more in %s", rest, record.JSONReport))
	}
}

func (p *page) waivers(s *reports.Summary) {
	var waived remarks
	for _, w := range s.Waivers {
		if w.Tool != "" {
			waived.add(w.Check, w.Reason, "calls to "+w.Tool)
		} else {
			waived.add(w.Check, w.Reason, w.Scenario)
		}
	}
	p.remarks("Waived", waived)
}

// caveats prints what else a pass does not vouch for.
func (p *page) caveats(s *reports.Summary) {
	var notJudged, forgiven, skipped remarks
	for i := range s.Scenarios {
		scenario := &s.Scenarios[i]
		for _, check := range slices.Sorted(maps.Keys(scenario.NotJudged)) {
			notJudged.add(check, scenario.NotJudged[check], scenario.ID)
		}
		if scenario.Verdict == record.Skipped {
			skipped.add("", scenario.Reason, scenario.ID)
		} else if scenario.Verdict == record.Passed && scenario.Failed > 0 {
			forgiven.add(strings.Join(scenario.FailedChecks, ", "), scenario.Reason, scenario.ID)
		}
	}
	p.remarks("Not judged", notJudged)
	p.remarks("Forgiven", forgiven)
	p.remarks("Skipped", skipped)
}

func (p *page) verdict(s *reports.Summary, took time.Duration, cutShort string) {
	tally, missing := map[record.Verdict]int{}, 0
	for i := range s.Scenarios {
		tally[shownVerdict(&s.Scenarios[i])]++
		missing += s.Scenarios[i].Missing
	}
	text := fmt.Sprintf("%d of %s passed", tally[record.Passed], prose.Count(len(s.Scenarios), "scenario"))
	for _, verdict := range verdicts[1:] {
		if n := tally[verdict]; n > 0 && verdict == record.Error {
			text += fmt.Sprintf(", %d could not be judged", n)
		} else if n > 0 {
			text += fmt.Sprintf(", %d %s", n, verdict)
		}
	}
	var names []string
	for _, r := range unmet(s) {
		names = append(names, r.Name)
	}
	if len(names) > 0 {
		text += "; the gate is not met: " + prose.Some(names, 3)
	}
	about := fmt.Sprintf("%s, %s", prose.Count(s.Counts.Trials.Total, "trial"), story.Duration(took))
	if s.Interrupted {
		about = fmt.Sprintf("%s after %d of %s", cutShort, s.Counts.Trials.Total, prose.Count(s.Counts.Trials.Total+missing, "trial"))
	}
	if filter := flags(s.Selection); len(filter) > mostFilters {
		about += "; selected by " + prose.Count(len(filter)/2, "filter")
	} else if len(filter) > 0 {
		about += "; selected with " + shell(filter...)
	}
	p.line(shout(s.Verdict), plain.of(": "+text), dim.f(" (%s)", about))
}
