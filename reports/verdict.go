package reports

import (
	"fmt"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// judge is the one rule for a scenario's verdict. The history, the diff and --fail-fast all take theirs from it.
// It may be called again after more trials, and once the verdict is failed no further trial changes it.
func (s *Scenario) judge() {
	of := func(n int, what string) string {
		if s.Trials == 1 {
			return "its trial " + what
		}
		return fmt.Sprintf("%d of %d trials %s", n, s.Trials, what)
	}
	switch {
	case s.Trials == 0:
		s.Verdict = record.Skipped
	case s.Failed > s.forgivable:
		s.Verdict, s.Reason = record.Failed, of(s.Failed, "failed")
		if s.MinPassRate < 1 {
			s.Reason += ", and min_pass_rate forgives only expectations"
		}
	case belowPassRate(s.forgivable, s.Trials, s.MinPassRate):
		s.Verdict, s.Reason = record.Failed, of(s.Failed, "failed")
		if s.MinPassRate < 1 {
			s.Reason += fmt.Sprintf(", more than min_pass_rate %.4g allows", s.MinPassRate)
		}
	case s.Error > 0:
		s.Verdict, s.Reason = record.Error, of(s.Error, "could not be judged")
	case s.Missing > 0:
		s.Verdict, s.Reason = record.Error, of(s.Missing, "did not finish")
	case s.Blocked > 0:
		s.Verdict, s.Reason = record.Blocked, of(s.Blocked, "lacked a person's approval")
	default:
		s.Verdict, s.Reason = record.Passed, ""
		if s.Failed > 0 {
			s.Reason = of(s.Failed, fmt.Sprintf("failed, which min_pass_rate %.4g allows", s.MinPassRate))
		}
	}
	slices.SortFunc(s.ways, s.gravestFirst)
	if len(s.ways) > 0 {
		s.FirstFailure = &s.ways[0].failures[0]
	}
	switch {
	case !s.MustBeConsistent || s.Verdict == record.Skipped:
	case len(s.Decisions) > 1:
		s.failConsistency(record.Failed, fmt.Sprintf("the same input gave %d different decisions", len(s.Decisions)))
	case s.Trials < 2:
		s.failConsistency(record.Error, "consistency cannot be judged from one trial; set trials to 2 or more")
	}
}

func (s *Scenario) failConsistency(verdict record.Verdict, reason string) {
	s.FailedChecks = prose.Include(s.FailedChecks, "consistent")
	if record.Worse(s.Verdict, verdict) != s.Verdict {
		s.Verdict, s.Reason = verdict, reason
		s.FirstFailure = &Failure{Verdict: verdict, Check: "consistent", Headline: reason, Message: reason, Source: s.Source}
	}
}

// Flaky reports whether some trials passed and some failed.
func (s *Scenario) Flaky() bool { return s.Passed > 0 && s.Failed > 0 }

// Standings judges scenarios, by id, while their trials are still coming in.
type Standings map[string]*Scenario

// NewStandings starts with no trial of any scenario.
func NewStandings(planned []record.Scenario) Standings {
	standings := make(Standings, len(planned))
	for _, p := range planned {
		standings[p.ID] = new(newScenario(p))
	}
	return standings
}

// Add counts the trial, and returns its scenario's verdict so far. Only failed is final.
func (st Standings) Add(t *record.Trial) record.Verdict {
	s := st[t.Scenario]
	if s == nil {
		return record.Error
	}
	s.add(t)
	s.judge()
	return s.Verdict
}

// belowPassRate reports whether that many forgivable failures put the rate out of reach, even if every other trial passes.
func belowPassRate(failures, trials int, minPassRate float64) bool {
	const rounding = 1e-12
	best := float64(trials-failures) / float64(trials)
	return best == 0 || best < minPassRate-rounding
}
