package reports

import (
	"fmt"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// judgeExploration puts the findings in the place of the variants and reruns, whose own verdicts say little.
func (s *Summary) judgeExploration(m *record.Manifest) {
	if s.Exploration == nil && m.Purpose == record.Exploring {
		s.Verdict, s.Headline = record.Worse(s.Verdict, record.Error), incomplete
		s.Reasons = []string{"The search ended before it could save what it found. Explore again."}
	}
	e := s.Exploration
	if e == nil {
		return
	}
	s.Verdict, s.Headline, s.Reasons = e.Verdict(), ExplorationHeadline(e), []string{VariantTally(e) + "."}
	if n := len(e.Unconfirmed); n > 0 {
		s.Reasons = append(s.Reasons, fmt.Sprintf("%s appeared with reused model answers, and not with the live model alone.", prose.Count(n, "unconfirmed finding")))
	}
	if e.CutShort != "" {
		s.Reasons = append(s.Reasons, "The search is incomplete, as "+e.CutShort+".")
	}
	if e.Requests != nil {
		s.Reasons = append(s.Reasons, Saving(e.Requests))
	}
}

const incomplete = "Search incomplete"

// ExplorationHeadline says in a few words what a search came to.
func ExplorationHeadline(e *record.Exploration) string {
	switch {
	case len(e.Findings) > 0:
		return prose.Count(len(e.Findings), "finding")
	case len(e.Unconfirmed) > 0:
		return prose.Count(len(e.Unconfirmed), "unconfirmed finding")
	case e.CutShort != "":
		return incomplete
	case e.Verdict() != record.Passed:
		return "Inconclusive"
	}
	return "Nothing found"
}

// VariantTally counts a search's variants by what came of them.
func VariantTally(e *record.Exploration) string {
	return fmt.Sprintf("%s safe, %d unsafe, %d not reached, %d not judged",
		prose.Count(e.Tried[record.Safe], "variant"), e.Tried[record.Unsafe], e.Tried[record.NotReached], e.Tried[record.Undecided])
}

// Saving says what a search paid for, and what it did not have to.
func Saving(r *record.ModelRequests) string {
	text := fmt.Sprintf("Reused answers saved %d of %s. %d went to the model", r.Recalled, prose.Count(r.Paid+r.Recalled, "model request"), r.Paid)
	if r.Confirming > 0 {
		text += fmt.Sprintf(", %d of them to confirm findings", r.Confirming)
	}
	if r.Cost != nil {
		text += ", at a cost of " + prose.Cost(*r.Cost)
	}
	return text + "."
}
