package terminal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/diff"
	"github.com/preflight/preflight/reports/internal/prose"
)

const mostInconsistent = 10

func unmet(s *reports.Summary) []reports.Requirement {
	return slices.DeleteFunc(slices.Clone(s.Gate), func(r reports.Requirement) bool { return r.Verdict == record.Passed })
}

func (p *page) requirement(r reports.Requirement) {
	p.line(shout(r.Verdict), bold.of(" gate"))
	p.diagnostic(styleOf(r.Verdict).bold().of(r.Name), r.Message, r.Source, record.ValuesBeside(r.Message, r.Values))
}

func inconsistent(s *reports.Scenario) bool { return slices.Contains(s.FailedChecks, "consistent") }

// inconsistencies prints the failed consistent checks, which no single trial shows.
func (p *page) inconsistencies(s *reports.Summary) {
	n := 0
	for i := range s.Scenarios {
		scenario := &s.Scenarios[i]
		if !inconsistent(scenario) {
			continue
		}
		n++
		if n <= mostInconsistent {
			p.line()
			p.line(shout(scenario.Verdict), bold.of(" "+scenario.ID), dim.f(" (%s)", scenario.Category))
			p.inconsistency(scenario)
			p.line()
			p.line(append(label("rerun"), plain.of(rerun(s.Command, scenario.ID)))...)
		}
	}
	p.more(n - mostInconsistent)
}

func (p *page) inconsistency(s *reports.Scenario) {
	if len(s.Decisions) < 2 {
		p.diagnostic(magenta.bold().of("consistent"), "it cannot be judged from one trial; set trials to 2 or more", s.Source, nil)
		return
	}
	p.diagnostic(red.bold().of("consistent"), fmt.Sprintf("the same input gave %d different decisions", len(s.Decisions)), s.Source, nil)
	p.line()
	p.indented(2, dim.of("Decisions"))
	commonestFirst := func(a, b string) int { return cmp.Or(s.Decisions[b]-s.Decisions[a], strings.Compare(a, b)) }
	for _, decision := range slices.SortedFunc(maps.Keys(s.Decisions), commonestFirst) {
		p.wrapped([]span{spaces(4), cyan.of(pad(prose.Count(s.Decisions[decision], "trial"), 10) + " ")}, plain.of(clip(decision, 2*longestInBrief)))
	}
}

func (p *page) flaky(s *reports.Summary) {
	var changes []diff.Change
	for i := range s.Scenarios {
		if scenario := &s.Scenarios[i]; scenario.Flaky() {
			changes = append(changes, diff.Change{Subject: scenario.ID, Detail: PassRate(scenario)})
		}
	}
	if len(changes) > 0 {
		p.changes("Flaky", changes, mostRemarks)
	}
}
