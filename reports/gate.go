package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/condition"
)

// A Requirement is one thing that the gate block asks of the run.
type Requirement struct {
	Name      string         `json:"name"` // category.retry, or assert.NAME
	Verdict   record.Verdict `json:"verdict"`
	Message   string         `json:"message"`
	Condition string         `json:"condition,omitempty"`
	Values    []record.Value `json:"values,omitempty"`
	Source    record.Source  `json:"source"`
}

func (s *Summary) judgeGate(folder *record.Folder) error {
	gate := folder.Manifest.Gate
	if gate == nil {
		return nil
	}
	kept, err := readSensitiveGate(folder)
	if err != nil {
		return err
	}
	for _, category := range gate.Categories {
		s.Gate = append(s.Gate, s.requireCategory(category, gate.Source))
	}
	env := s.gateEnv(s.Provenance.Variables)
	for _, assert := range gate.Asserts {
		if assert.Sensitive {
			s.Gate = append(s.Gate, kept.requirement(assert))
		} else {
			s.Gate = append(s.Gate, s.requireCondition(assert, env))
		}
	}
	for _, r := range s.Gate {
		s.Verdict = record.Worse(s.Verdict, r.Verdict)
	}
	return nil
}

func (s *Summary) gateEnv(variables map[string]any) condition.Env {
	return condition.Env{"var": variables, "decisions": s.Decisions.values(), "reliability": s.Reliability.values()}
}

func (s *Summary) requireCategory(category string, at record.Source) Requirement {
	r := Requirement{Name: "category." + category, Verdict: record.Skipped, Source: at}
	passed, planned := 0, 0
	for i := range s.Scenarios {
		if scenario := &s.Scenarios[i]; scenario.Category == category && scenario.Trials > 0 {
			r.Verdict = record.Worse(r.Verdict, scenario.Verdict)
			planned++
			if scenario.Verdict == record.Passed {
				passed++
			}
		}
	}
	switch {
	case planned > 0:
		r.Message = fmt.Sprintf("%d of %d scenarios in %s passed", passed, planned, category)
	case s.Filtered:
		r.Verdict, r.Message = record.Error, fmt.Sprintf("the gate requires %s, and this run's selection has no such scenario", category)
	default:
		r.Verdict, r.Message = record.Failed, fmt.Sprintf("the gate requires %s, and the suite runs no such scenario", category)
	}
	return r
}

func (s *Summary) requireCondition(assert record.GateAssert, env condition.Env) Requirement {
	r := Requirement{Name: "assert." + assert.Name, Verdict: record.Error, Condition: assert.Condition, Source: assert.Source}
	program, err := condition.Compile(assert.Condition)
	if err != nil {
		r.Message = "the condition cannot be read: " + err.Error()
		return r
	}
	for _, value := range program.Explain(env, strings.Clone) {
		r.Values = append(r.Values, record.Value(value))
	}
	// Null != 0 is true, and would pass a figure that nobody measured. A default with ?? is the author's own choice.
	unmeasured := slices.IndexFunc(r.Values, func(v record.Value) bool {
		return v.Value == "null" && !strings.HasPrefix(v.Expr, "var.") && !strings.Contains(strings.ReplaceAll(assert.Condition, " ", ""), v.Expr+"??")
	})
	switch holds, err := program.Bool(env); {
	case unmeasured >= 0:
		r.Message = r.Values[unmeasured].Expr + " was not measured in this run"
	case err != nil && assert.Sensitive:
		r.Message = "the condition cannot be evaluated, and the cause may quote a sensitive value; check the types of its variables"
	case err != nil:
		r.Message = "the condition cannot be evaluated: " + err.Error()
	case holds:
		r.Verdict, r.Message = record.Passed, "the condition holds"
	case s.Interrupted:
		r.Message = "the condition is false so far, but the run did not finish"
	case assert.Sensitive:
		r.Verdict, r.Message = record.Failed, cmp.Or(assert.Message, "it does not hold, and its values are sensitive")
	default:
		r.Verdict, r.Message = record.Failed, cmp.Or(assert.Message, record.SayValues(r.Values), "it does not hold")
	}
	return r
}

func (s Scorecard) values() map[string]any {
	values := map[string]any{}
	for _, f := range s {
		values[f.Name] = nil
		if f.Value != nil {
			values[f.Name] = *f.Value
		}
	}
	return values
}
