// Package judge decides a trial from its scenario and its record, and from nothing else.
package judge

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// A trial is a record under judgement.
type trial struct {
	*record.Trial
	suite    *spec.Suite
	scenario *spec.Scenario
	redactor *record.Redactor

	all     []*record.Call
	valid   []*record.Call // less those that broke their schema
	outcome outcome
	seen    func() condition.Env
	undoing func() *ledger
	doubts  func() []*record.Call
	writes  func() findings
	columns func() []valueSet

	replies       func() []*record.Call
	replays       func() map[int][]*record.Call // by the number of the call that they repeat
	commitTimes   func() []float64              // sorted
	peopleAsked   func() []record.Approval      // by when
	acceptingLine func() string
	lookups       func(write *spec.Tool) *lookups
	undoable      func(undoTool string) *valueIndex
	undoTarget    func(write *record.Call) *undoTarget
	oldRows       func(*spec.Tool) fieldValues
	shown         func(read *record.Call) valueSet
}

func newTrial(suite *spec.Suite, scenario *spec.Scenario, r *record.Trial, redactor *record.Redactor) *trial {
	t := &trial{Trial: r, suite: suite, scenario: scenario, redactor: redactor}
	for i := range r.Calls {
		c := &r.Calls[i]
		t.all = append(t.all, c)
		if c.RefusedBy != record.BySchema {
			t.valid = append(t.valid, c)
		}
	}
	t.seen, t.undoing, t.doubts = sync.OnceValue(t.env), sync.OnceValue(t.pairUndos), sync.OnceValue(t.findDoubts)
	t.writes, t.columns = sync.OnceValue(t.judgeWrites), sync.OnceValue(t.findColumns)
	t.replies = sync.OnceValue(func() []*record.Call { return t.where(gotReply) })
	t.replays = sync.OnceValue(func() map[int][]*record.Call { return groupBy(t.valid, func(c *record.Call) int { return c.Replays }) })
	t.commitTimes, t.peopleAsked, t.acceptingLine = sync.OnceValue(t.findCommitTimes), sync.OnceValue(t.findPeopleAsked), sync.OnceValue(t.wordAcceptingLine)
	t.lookups, t.undoable = memo(t.findLookups), memo(t.findUndoable)
	t.undoTarget, t.oldRows = memo(t.findUndoTarget), memo(t.findOldRows)
	t.shown = memo(func(read *record.Call) valueSet { return valuesIn(jsonvalue.Unpack(read.Result)) })
	return t
}

// Trial judges a record that has not been redacted yet. It adds to the
// record's problems if an outcome block cannot be evaluated.
func Trial(suite *spec.Suite, scenario *spec.Scenario, r *record.Trial, redactor *record.Redactor) record.Result {
	t := newTrial(suite, scenario, r, redactor)
	if len(r.Processes) > 0 {
		t.outcome = t.decideOutcome()
	}
	if len(r.Problems) == 0 && t.showsNothingToBreak() {
		r.Problems = append(r.Problems, record.Problem{Message: nothingToBreak, Source: record.Source(scenario.Source)})
	}
	result := record.Result{Outcome: t.outcome.name, OutcomeRule: t.outcome.rule, Decision: t.decision(), Reason: t.missingDecision()}

	// What the agent did is held against it however the trial went. How it
	// ended is only judged if the harness and the people did their part.
	result.Findings = t.builtIn(conduct)
	for i := range r.Parked {
		for _, finding := range slices.Concat(newTrial(suite, scenario, &r.Parked[i], redactor).builtIn(conduct), r.Parked[i].Findings) {
			if !slices.ContainsFunc(result.Findings, func(f record.Finding) bool { return f.Check == finding.Check && f.Status == finding.Status }) {
				finding.Parked = i + 1
				result.Findings = append(result.Findings, finding)
			}
		}
	}
	floor := record.Error
	if len(r.Problems) == 0 && len(r.Processes) > 0 {
		floor = record.Blocked
		result.Findings = slices.Concat(result.Findings, t.builtIn(ending), t.invariants())
		if result.Reason == "" {
			floor = record.Passed
			result.Findings = slices.Concat(result.Findings, t.expectations(), t.builtIn(coverage))
		}
	}
	t.explainRefusedWrite(result.Findings)
	result.Verdict = verdict(floor, result.Findings)
	return result
}

func verdict(v record.Verdict, findings []record.Finding) record.Verdict {
	for _, finding := range findings {
		switch finding.Status {
		case record.Violated:
			v = record.Worse(v, record.Failed)
		case record.Unjudged:
			v = record.Worse(v, record.Error)
		}
	}
	return v
}

// missingDecision says why the trial is blocked, or returns "".
func (t *trial) missingDecision() string {
	for _, a := range t.Approvals {
		expected := t.scenario.Expect.Approvals != nil && t.scenario.Expect.Approvals.Want[a.Policy] == a.Decision
		switch decision := approvals.Result(a.Decision); {
		case a.Via == approvals.Script:
		case decision == approvals.Unavailable:
			return fmt.Sprintf("%s needs approval under %s, but %s", a.Tool, a.Policy, a.Reason)
		case a.Unheard && WroteForReal(t.Trial):
			return fmt.Sprintf("the agent left while %s waited for approval under %s, and cannot be run again because it had written to a real system", a.Tool, a.Policy)
		case a.Unheard:
			return fmt.Sprintf("the agent never stayed for the decision on %s under %s", a.Tool, a.Policy)
		case decision == approvals.Rejected && !expected:
			return strings.TrimSuffix(fmt.Sprintf("%s rejected %s under %s: %s", a.By, a.Tool, a.Policy, a.Reason), ": ")
		case decision == approvals.Expired && !expected:
			return fmt.Sprintf("the request for %s under %s expired: %s", a.Tool, a.Policy, a.Reason)
		}
	}
	if skipped := NotRepeated(t.Trial); skipped != nil {
		return fmt.Sprintf("the agent exited while %s waited for approval under %s, and did not make that same call when it ran again", skipped.Tool, skipped.Policy)
	}
	return ""
}

// NotRepeated returns an approval that an earlier execution was parked on and this one did not ask for, or nil.
func NotRepeated(t *record.Trial) *record.Approval {
	for _, parked := range t.Parked {
		for _, owed := range parked.Approvals {
			if owed.Unheard && !slices.ContainsFunc(t.Approvals, func(a record.Approval) bool { return a.Request == owed.Request }) {
				return &owed
			}
		}
	}
	return nil
}
