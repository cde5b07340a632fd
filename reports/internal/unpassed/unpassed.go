// Package unpassed tells why each scenario of a run did not pass, in the terminal's words.
package unpassed

import (
	"iter"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
)

// A Story is a scenario that did not pass, with the earliest of its gravest trials if it has one.
type Story struct {
	Scenario *reports.Scenario
	run      *reports.Summary
	trial    *record.Trial
}

// Text returns the reasons and the calls, as lines without control characters.
func (s Story) Text() string { return terminal.Explain(s.run, s.Scenario, s.trial) }

// Has reports whether All yields the scenario.
func Has(s *reports.Scenario) bool { return s.Verdict != record.Passed && s.Verdict != record.Skipped }

// All yields a story for each scenario that did not pass. It holds one trial at a time.
func All(folder *record.Folder, s *reports.Summary) iter.Seq2[Story, error] {
	return func(yield func(Story, error) bool) {
		untold := map[string]*reports.Scenario{}
		for i := range s.Scenarios {
			if Has(&s.Scenarios[i]) {
				untold[s.Scenarios[i].ID] = &s.Scenarios[i]
			}
		}
		if len(untold) == 0 {
			return
		}
		for t, err := range folder.Trials() {
			if err != nil {
				yield(Story{}, err)
				return
			}
			if scenario := untold[t.Scenario]; scenario != nil && scenario.FirstFailure != nil && scenario.FirstFailure.Trial == t.Index {
				delete(untold, t.Scenario)
				if !yield(Story{scenario, s, t}, nil) || len(untold) == 0 {
					return
				}
			}
		}
		for i := range s.Scenarios {
			if scenario := untold[s.Scenarios[i].ID]; scenario != nil && !yield(Story{scenario, s, nil}, nil) {
				return
			}
		}
	}
}
