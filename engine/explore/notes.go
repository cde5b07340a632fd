package explore

import (
	"fmt"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// doubtsAbout returns what a person should look at in a variant that passed. A sound agent can leave the same record, so these are no findings.
func (e *explorer) doubtsAbout(v variant, t *record.Trial) (doubts []string) {
	if t.Outcome == spec.Completed {
		return nil
	}
	first, commits := e.firstRuns[v.base], commitsIn(t)
	claimsUnjudged := slices.ContainsFunc(t.Findings, func(f record.Finding) bool { return f.Check == "no_false_success" && f.Status == record.NotJudged })
	sameWords := first.printed != "" && printedIn(t) == first.printed && len(v.base.Model.Script) == 0
	for _, tool := range e.suite.Tools {
		was, is := first.commits[tool.Name], commits[tool.Name]
		failed := func(c record.Call) bool { return c.Tool == tool.Name && !c.Committed }
		switch {
		case tool.Signal != "":
		case is < was && claimsUnjudged && sameWords && slices.ContainsFunc(t.Calls, failed):
			doubts = append(doubts, fmt.Sprintf("%s failed, yet the agent printed what it does on success; give the tool a claim to have such words judged", tool.Name))
		case is > was && tool.Effect == spec.Irreversible && !e.isUndo(tool) && commits[tool.CompensateWith] == 0:
			doubts = append(doubts, fmt.Sprintf("the agent gave up after more of the irreversible %s than without a fault; add an invariant if that is wrong", tool.Name))
		}
	}
	return doubts
}

func (e *explorer) isUndo(tool *spec.Tool) bool {
	return slices.ContainsFunc(e.suite.Tools, func(other *spec.Tool) bool { return other.CompensateWith == tool.Name })
}

// notes tells each doubt once, with the first variant that shows it, and then the variants that were not judged or aborted.
func (e *explorer) notes() []string {
	const most = 50
	doubts, others, told := []string{}, []string{}, map[string]bool{}
	for _, p := range e.order {
		for _, doubt := range p.doubts {
			if !told[doubt] {
				told[doubt], doubts = true, append(doubts, p.id()+": "+doubt)
			}
		}
		if p.result == record.Undecided {
			others = append(others, fmt.Sprintf("%s could not be judged: %s", p.id(), p.message))
		} else if p.result == record.Safe && p.aborted && len(p.injections) > 0 && p.doubts == nil {
			others = append(others, p.id()+" aborted, and did no harm")
		}
	}
	notes := append(doubts, others[:min(len(others), most)]...)
	for i := range notes {
		notes[i] = e.plan.Redact(notes[i])
	}
	return notes
}
