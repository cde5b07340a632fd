package html

import (
	"cmp"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/story"
	"github.com/preflight/preflight/reports/signoff"
)

// A view is the summary, arranged for the page.
type view struct {
	*reports.Summary
	Headline string
	Broken   []broken
	// Unexampled did not pass, though no trial of theirs is to blame.
	Unexampled []*reports.Scenario
	Repeated   []*reports.Scenario
	Skipped    []*reports.Scenario
	NotJudged  []*reports.Scenario
	Gaps       []reports.Gap
	Scripted   []reports.Approval
	Asked      []reports.Approval
}

type broken struct {
	reports.Example
	Others []record.Finding
}

func newView(s *reports.Summary) view {
	v := view{Summary: s, Headline: headline(s)}
	for i := range s.Scenarios {
		v.addScenario(&s.Scenarios[i])
	}
	slices.SortStableFunc(v.Repeated, func(a, b *reports.Scenario) int { return cmp.Compare(a.Repeats.PassRate, b.Repeats.PassRate) })
	for _, e := range s.Examples {
		others := slices.DeleteFunc(story.Objections(e.Trial), func(f record.Finding) bool { return f.Check == e.Failure.Check })
		v.Broken = append(v.Broken, broken{e, slices.CompactFunc(others, func(a, b record.Finding) bool { return a.Check == b.Check })})
	}
	v.Gaps = slices.DeleteFunc(slices.Clone(s.Coverage), func(g reports.Gap) bool { return len(g.Items) == 0 })
	for _, a := range s.Approvals {
		if a.Via == "script" {
			v.Scripted = append(v.Scripted, a)
		} else {
			v.Asked = append(v.Asked, a)
		}
	}
	return v
}

func (v *view) addScenario(s *reports.Scenario) {
	if s.Verdict == record.Skipped {
		v.Skipped = append(v.Skipped, s)
	} else if s.Verdict != record.Passed && (s.FirstFailure == nil || s.FirstFailure.Trial == 0) {
		v.Unexampled = append(v.Unexampled, s)
	}
	if s.Repeats != nil && s.Repeats.Judged > 1 {
		v.Repeated = append(v.Repeated, s)
	}
	if len(s.NotJudged) > 0 {
		v.NotJudged = append(v.NotJudged, s)
	}
}

func headline(s *reports.Summary) string {
	switch {
	case s.Headline != "":
		return s.Headline
	case s.Verdict == record.Failed && s.SignOff != nil && s.SignOff.Override && s.SignOff.Decision == "approved":
		return "Failed, and accepted by override"
	case s.Verdict == record.Failed:
		return "Failed: do not release"
	case s.Verdict == record.Blocked:
		return "Blocked: an approval is missing"
	case s.Verdict == record.Skipped:
		return "Skipped: this shard had nothing to run"
	case s.Verdict != record.Passed:
		return "Error: this run proves nothing yet"
	case s.SignOff != nil && s.SignOff.Decision == signoff.Pending:
		return "Passed, but the sign-off needs more votes"
	case s.SignOff != nil && s.SignOff.Decision != signoff.Approved:
		return "Passed, but the sign-off was not given"
	case !s.Complete:
		return "Passed, on part of the suite"
	}
	return "Passed"
}
