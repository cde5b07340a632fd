package engine

import (
	"slices"

	"github.com/preflight/preflight/spec"
)

// NewRerun is [NewPlan] for a selection of exact ids. There may be thousands,
// so they are looked up, where Select would try each as a glob on every scenario.
func NewRerun(suite *spec.Suite, in Inputs) (*Plan, error) {
	wanted := map[string]bool{}
	for _, id := range in.Selection.Only {
		wanted[id] = true
	}
	part, unselected := *suite, in
	part.Scenarios = slices.DeleteFunc(slices.Clone(suite.Scenarios), func(s *spec.Scenario) bool { return !wanted[s.ID] })
	if len(wanted) == 0 || len(part.Scenarios) != len(wanted) || len(in.Selection.Categories)+len(in.Selection.Tags) > 0 {
		return NewPlan(suite, in)
	}
	unselected.Selection.Only = nil
	p, err := NewPlan(&part, unselected)
	if err == nil {
		p.suite, p.selection = suite, in.Selection
	}
	return p, err
}
