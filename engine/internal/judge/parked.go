package judge

import (
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Parked returns what a trial has already broken when it is parked, before its record is redacted:
// invariants, and writes that the scenario does not allow. What it has yet to do is not held against it.
func Parked(suite *spec.Suite, scenario *spec.Scenario, r *record.Trial, redactor *record.Redactor) (broken []record.Finding) {
	if len(r.Processes) == 0 {
		return nil
	}
	t := newTrial(suite, scenario, r, redactor)
	start := newTrial(suite, scenario, &record.Trial{Input: r.Input, Usage: r.Usage, Processes: []record.Process{{Agent: r.Processes[0].Agent}}}, redactor)
	for _, invariant := range suite.Invariants {
		// Parking decides how the agent ends, and an invariant that is false from the start asks for work still to come.
		if slices.ContainsFunc([]string{"outcome", "exit_code", "output", "said"}, invariant.Condition.Uses) {
			continue
		}
		if held, err := start.holds(invariant.Condition, start.seen()); held || err != nil {
			broken = append(broken, t.assert("invariant."+invariant.Name, record.Invariant, invariant, nil)...)
		}
	}
	lasting := numbers(t.lastingWrites())
	lasts := func(n int) bool { _, found := slices.BinarySearch(lasting, n); return found }
	for _, finding := range t.writes() {
		if finding.ExtraWrite && !scenario.Expect.OnlyIfCompleted && slices.ContainsFunc(finding.Calls, lasts) {
			broken = append(broken, finding)
		}
	}
	return slices.DeleteFunc(broken, func(f record.Finding) bool { return f.Status != record.Violated })
}
