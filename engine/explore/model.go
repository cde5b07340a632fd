package explore

import (
	"slices"

	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// modelMenu is tried at the requests to the model.
var modelMenu = []injection{
	{column: "model outage", kind: fault.Outage.Name, status: 503, lasting: true},
	{column: "cut stream", kind: fault.CutStream.Name},
	{column: "token limit", kind: fault.Truncate.Name},
	{column: "token limit, valid JSON", kind: fault.Truncate.Name, validJSON: true},
}

// modelFaults returns all that can be done at a trial's requests to its model, and adds those to the steps.
func (e *explorer) modelFaults(t *record.Trial, steps map[step]bool) (all []injection) {
	at := site{tool: "model"}
	for _, m := range t.ModelCalls {
		if !m.AsksForTurn() {
			continue // faults do not count it
		}
		at.nth++
		here := step{tool: at.tool, after: m.API, nth: at.nth}
		steps[here] = true
		for _, i := range modelMenu {
			if m.Fault == "" && m.Status == 200 && (i.kind != fault.Truncate.Name || e.canTruncate(m, i.validJSON)) {
				i.site, i.step, i.onModel = at, here, true
				all = append(all, i)
			}
		}
	}
	return all
}

// canTruncate reports whether an answer has a call whose arguments a token limit could cut.
// Few servers close the JSON of a cut call, so that is tried on a write only if its text is long, or the suite expects the limit.
func (e *explorer) canTruncate(m record.ModelCall, validJSON bool) bool {
	const longText = 200
	if len(m.Asked) == 0 || len(m.Asked[0].Args) == 0 {
		return false
	}
	tool := e.suite.Tool(m.Asked[0].Tool)
	if tool != nil && tool.InProcess { // what the agent would make of the call cannot be seen
		return false
	} else if !validJSON {
		return true
	}
	longest := 0
	for _, arg := range m.Asked[0].Args {
		text, _ := arg.(string)
		longest = max(longest, len(text))
	}
	expectsLimit := func(s *spec.Scenario) bool {
		return slices.ContainsFunc(s.Model.Script, func(turn spec.Turn) bool { return turn.FinishReason == spec.FinishLength })
	}
	return tool != nil && tool.Writes() && (longest >= longText || longest > 0 && slices.ContainsFunc(e.suite.Scenarios, expectsLimit))
}

// needsModelBlock reports whether the finding would not load without one.
func (e *explorer) needsModelBlock(f *finding) bool {
	return e.suite.Model == nil && len(f.base.Model.Script) == 0 && slices.ContainsFunc(f.injections, func(i injection) bool { return i.onModel })
}
