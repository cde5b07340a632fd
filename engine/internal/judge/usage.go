package judge

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// usage returns the trial's use of its model, as conditions see it. What is unknown is left out.
func (t *trial) usage() map[string]any {
	u := t.Usage
	if u == nil {
		return nil
	}
	models := []any{}
	for _, name := range u.Models {
		models = append(models, name)
	}
	seen := map[string]any{"calls": float64(u.Calls), "models": models, "model_fingerprint": u.ModelFingerprint, "prompt_fingerprint": u.PromptFingerprint}
	if u.Tokens != nil {
		for name, n := range map[string]int{
			"tokens": u.Total, "input_tokens": u.Input, "output_tokens": u.Output,
			"cached_tokens": u.Cached, "reasoning_tokens": u.Reasoning, "max_context": *u.MaxContext,
		} {
			seen[name] = float64(n)
		}
	}
	if u.Cost != nil {
		seen["cost"] = *u.Cost
	}
	return seen
}

var usageField = regexp.MustCompile(`(?:^|[^.\w])usage\b(?:\s*\??\.\s*(\w+))?`)

// holds evaluates a condition, unless it reads an output that was cut or usage that is unknown: it could pass on a guess.
func (t *trial) holds(e *spec.Expr, env condition.Env) (bool, error) {
	if e == nil {
		return true, nil
	}
	if err := t.readsCutOutput(e); err != nil {
		return false, &facts.ExprError{Expr: e, Err: err}
	}
	if e.Uses("files") && t.Isolation != record.FullIsolation {
		return false, &facts.ExprError{Expr: e, Err: errFilesUnknown}
	}
	if e.Uses("usage") && (t.Usage == nil || t.Usage.Unknown != "") {
		known := t.usage()
		for _, match := range usageField.FindAllStringSubmatch(e.Text, -1) {
			if known[match[1]] == nil {
				return false, &facts.ExprError{Expr: e, Err: fmt.Errorf("the usage is unknown, as %s", t.whyUnknown())}
			}
		}
	}
	return t.evaluate(e, env)
}

func (t *trial) whyUnknown() string {
	if t.Usage == nil {
		return "the suite has no model block"
	}
	return t.Usage.Unknown
}

func (t *trial) unfiredModelFaults() (found []violation) {
	never := func(at spec.Source, format string, args ...any) {
		found = append(found, violation{message: fmt.Sprintf(format, args...) + ", so the scenario did not test what it says", source: at, status: record.Unjudged})
	}
	for i, fault := range t.scenario.Model.Faults {
		if !slices.ContainsFunc(t.ModelCalls, func(c record.ModelCall) bool { return c.FaultNumber == i+1 }) {
			never(fault.Source, "the %s fault on the model never fired", fault.Kind)
		}
	}
	// A guard is tested only if the agent was asked to make the call. Closing words may go unheard.
	for i, turn := range t.scenario.Model.Script {
		heard := slices.ContainsFunc(t.ModelCalls, func(c record.ModelCall) bool { return c.Turn == i+1 })
		cutShort := t.outcome.name == spec.OverBudget || len(t.ModelCalls) > 0 && t.ModelCalls[len(t.ModelCalls)-1].Fault != ""
		if !heard && !cutShort && (i == 0 || len(turn.Calls) > 0) {
			why := ""
			if n := len(t.ModelCalls); n > 0 && t.ModelCalls[n-1].Status == http.StatusBadRequest {
				why = " but in a request that left a tool call without a result"
			}
			never(turn.Source, "the agent never asked for turn %d of the scripted model%s", i+1, why)
			break
		}
	}
	return found
}

// modelBudget finds a budget that did not end the agent, and yet is not known to have been kept.
func (t *trial) modelBudget(f *findings) {
	if t.outcome.name == spec.OverBudget {
		return
	}
	known := t.usage()
	check := func(name string, limit float64) {
		if used, ok := known[name].(float64); limit > 0 && used > limit { // something else ended the agent first
			f.fail("budget."+name, t.scenario.Source, nil, "usage.%s is %v; the budget is %v", name, used, limit)
		} else if limit > 0 && !ok {
			f.fail("budget."+name, t.scenario.Source, nil, "the %s budget cannot be judged, as %s", name, t.whyUnknown())
			f.last().Status = record.Unjudged
		}
	}
	check("tokens", float64(t.scenario.Budget.Tokens))
	check("cost", t.scenario.Budget.Cost)
}
