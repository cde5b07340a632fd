package reports

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// A Scenario is the judgement of one cell of the matrix, over all its trials.
type Scenario struct {
	ID       string         `json:"id"`
	Name     string         `json:"name"`
	Category string         `json:"category"`
	Verdict  record.Verdict `json:"verdict"`
	// Reason says why the verdict is not passed, or what a pass forgave.
	Reason string `json:"reason,omitempty"`

	// Trials is the number planned: the sum of the five after it.
	Trials  int `json:"trials"`
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Error   int `json:"error"`
	Blocked int `json:"blocked"`
	Missing int `json:"missing"`
	// Offset is how many of its trials belong to earlier shards.
	Offset int `json:"-"`

	Outcomes     map[string]int `json:"outcomes"`
	FailedChecks []string       `json:"failed_checks"`
	// WaivedChecks would have failed but for a waiver.
	WaivedChecks []string `json:"waived_checks,omitempty"`
	// NotJudged gives the reason for each check that did not apply.
	NotJudged map[string]string `json:"not_judged,omitempty"`
	// FirstFailure is the earliest of the gravest trials that did not pass.
	FirstFailure *Failure `json:"first_failure,omitempty"`

	// These are over the judged trials, and absent without any.
	Repeats *Repeats `json:"repeats,omitempty"`
	// Decisions counts the trials by their outcome and effects.
	Decisions map[string]int `json:"decisions,omitempty"`
	MeanMS    float64        `json:"mean_ms,omitempty"`
	MeanCost  *float64       `json:"mean_cost,omitempty"` // nil if any is unknown

	MustBeConsistent bool          `json:"must_be_consistent,omitempty"`
	Description      string        `json:"description,omitempty"`
	Tags             []string      `json:"tags,omitempty"`
	Agent            string        `json:"agent"`
	Source           record.Source `json:"source"`
	Expected         []string      `json:"expected_outcomes,omitempty"`
	MinPassRate      float64       `json:"min_pass_rate"`

	// Tools are those that its trials called, sorted.
	Tools []string `json:"-"`

	seen       big.Int // a bit for each finished trial
	forgivable int
	ways       []way
}

func newScenario(planned record.Scenario) Scenario {
	return Scenario{
		ID: planned.ID, Name: planned.Name, Category: planned.Category, Reason: planned.Skip,
		Trials: planned.Trials, Missing: planned.Trials, Offset: planned.Offset,
		Outcomes: map[string]int{}, FailedChecks: []string{},
		Description: planned.Description, Tags: planned.Tags, Agent: planned.Agent,
		Source: planned.Source, Expected: planned.Expected, MinPassRate: planned.MinPassRate, MustBeConsistent: planned.Consistent,
	}
}

// admit marks the trial as seen. It refuses one that could stand in for a missing one, or that nobody judged.
func (s *Scenario) admit(t *record.Trial) error {
	switch {
	case s == nil || t.Index <= s.Offset || t.Index > s.Offset+s.Trials:
		return errors.New("was never planned")
	case s.seen.Bit(t.Index) == 1:
		return errors.New("is recorded twice")
	case !slices.Contains([]record.Verdict{record.Passed, record.Failed, record.Error, record.Blocked}, t.Verdict):
		return fmt.Errorf("has the verdict %q", t.Verdict)
	}
	s.seen.SetBit(&s.seen, t.Index, 1)
	return nil
}

func (s *Scenario) add(t *record.Trial) {
	s.Missing--
	switch t.Verdict {
	case record.Passed:
		s.Passed++
	case record.Failed:
		s.Failed++
	case record.Blocked:
		s.Blocked++
	default:
		s.Error++
	}
	if t.Forgivable() {
		s.forgivable++
	}
	if t.Outcome != "" {
		s.Outcomes[t.Outcome]++
	}
	const mostTools = 100 // an agent can make up any number of names
	for i := 0; i < len(t.Calls) && len(s.Tools) < mostTools; i++ {
		s.Tools = prose.Include(s.Tools, t.Calls[i].Tool)
	}
	for _, f := range t.Findings {
		switch {
		case f.Counts():
			s.FailedChecks = prose.Include(s.FailedChecks, f.Check)
		case f.Status == record.Waived:
			s.WaivedChecks = prose.Include(s.WaivedChecks, f.Check)
		case f.Status == record.NotJudged:
			if s.NotJudged == nil {
				s.NotJudged = map[string]string{}
			}
			s.NotJudged[f.Check] = f.Message
		}
	}
	if t.Verdict != record.Passed {
		s.addWay(t)
	}
	if t.Judged() {
		s.addDecision(t)
	}
}
