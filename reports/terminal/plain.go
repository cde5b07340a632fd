package terminal

import (
	"fmt"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

// Explain returns, as clean lines of plain text, why a scenario did not pass and the calls involved.
// The trial is one that did not pass, or nil if there is none.
func Explain(s *reports.Summary, scenario *reports.Scenario, t *record.Trial) string {
	var p page
	p.line(shout(scenario.Verdict), plain.f(" %s (%s): %s", scenario.ID, scenario.Category, scenario.Reason))
	if inconsistent(scenario) {
		p.inconsistency(scenario)
	}
	if t != nil {
		if scenario.Trials > 1 {
			p.line()
			p.indented(2, plain.f("Trial %d of %d (%s)", t.Index, scenario.Offset+scenario.Trials, t.Verdict))
		}
		p.account(t, scenario.Source)
	}
	p.line()
	p.line(append(label("rerun"), plain.of(rerun(s.Command, scenario.ID)))...)
	return p.out.String()
}

// ExplainRequirement does for a requirement of the gate what Explain does for a scenario.
func ExplainRequirement(r reports.Requirement) string {
	var p page
	p.requirement(r)
	return p.out.String()
}

// PassRate words how often a scenario's judged trials passed, with the interval. It is empty without any.
func PassRate(s *reports.Scenario) string {
	r := s.Repeats
	if r == nil {
		return ""
	}
	return fmt.Sprintf("passed %d of %d (95%% interval %s to %s)", s.Passed, r.Judged, reports.Percent(r.Low), reports.Percent(r.High))
}

func shout(verdict record.Verdict) span {
	return styleOf(verdict).bold().of(strings.ToUpper(string(verdict)))
}
