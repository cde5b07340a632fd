package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
)

// A Track is the runs that can be compared: those of one suite that one schedule
// began, or that none did. Runs from cassettes have a track of their own.
type Track struct {
	Suite, Schedule string
	Replayed        bool
	// Runs are oldest first.
	Runs []*Run

	labels    map[int]label
	scenarios []*Scenario
}

// Name returns the track's name for people.
func (t *Track) Name() string { return t.Runs[0].Track() }

// isFullRun reports whether the run selected all the track's scenarios. A scheduled run always has.
func (t *Track) isFullRun(r *Run) bool { return t.Schedule != "" || !r.Filtered }

// Trend returns the finished runs whose figures can be compared. Filtered ones stand in only if there is no other.
func (t *Track) Trend() []*Run {
	finished := slices.DeleteFunc(slices.Clone(t.Runs), func(r *Run) bool { return r.Verdict == Unfinished })
	if slices.ContainsFunc(finished, t.isFullRun) {
		return slices.DeleteFunc(finished, func(r *Run) bool { return !t.isFullRun(r) })
	}
	return finished
}

// Latest returns the last run of the trend, or nil.
func (t *Track) Latest() *Run {
	if runs := t.Trend(); len(runs) > 0 {
		return runs[len(runs)-1]
	}
	return nil
}

// LastSuccess returns the last run of the trend that passed, or nil.
func (t *Track) LastSuccess() *Run {
	for _, r := range slices.Backward(t.Trend()) {
		if r.Verdict == record.Passed {
			return r
		}
	}
	return nil
}

// Scenarios returns all that the track ever ran: those in trouble first, and the retired last.
func (t *Track) Scenarios() []*Scenario {
	if t.scenarios != nil {
		return t.scenarios
	}
	byID := map[string]*Scenario{}
	var byNumber []*Scenario
	lastFullRun := -1
	for i, r := range slices.Backward(t.Runs) { // so that a scenario has its latest category and agent
		if lastFullRun < 0 && t.isFullRun(r) {
			lastFullRun = i
		}
		byNumber = append(byNumber, make([]*Scenario, max(0, len(r.marks)-len(byNumber)))...)
		for number, mark := range r.marks {
			if Mark(mark) == NotRun {
				continue
			}
			if byNumber[number] == nil {
				l := t.labels[number]
				if byID[l.id] == nil {
					byID[l.id] = &Scenario{ID: l.id, Category: l.category, Agent: l.agent, Retired: i < lastFullRun, Marks: make([]Mark, len(t.Runs))}
					t.scenarios = append(t.scenarios, byID[l.id])
				}
				byNumber[number] = byID[l.id]
			}
			byNumber[number].Marks[i] = Mark(mark)
		}
	}
	for _, s := range t.scenarios {
		s.judge(t.Runs)
	}
	slices.SortFunc(t.scenarios, func(a, b *Scenario) int {
		if order := a.rank() - b.rank(); order != 0 || a.Failing == nil || b.Failing == nil {
			return cmp.Or(order, strings.Compare(a.ID, b.ID))
		}
		return cmp.Or(b.Failing.First.Started.Compare(a.Failing.First.Started), strings.Compare(a.ID, b.ID))
	})
	return t.scenarios
}

// Where returns the scenarios of which the condition holds.
func (t *Track) Where(holds func(*Scenario) bool) []*Scenario {
	return slices.DeleteFunc(slices.Clone(t.Scenarios()), func(s *Scenario) bool { return !holds(s) })
}

// Failing returns the scenarios that have failed since they last passed, the latest to break first.
func (t *Track) Failing() []*Scenario {
	return t.Where(func(s *Scenario) bool { return s.Failing != nil })
}

// Flakiest returns the flaky scenarios, worst first.
func (t *Track) Flakiest() []*Scenario {
	flaky := t.Where(func(s *Scenario) bool { return s.Flaky != nil })
	slices.SortFunc(flaky, func(a, b *Scenario) int {
		return cmp.Or(cmp.Compare(b.Flaky.Score, a.Flaky.Score), strings.Compare(a.ID, b.ID))
	})
	return flaky
}
