package reports

import (
	"net/http"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// reliabilityFigures is the scorecard of how the agent coped when things went wrong.
var reliabilityFigures = []definition{
	share("duplicate_effects", "Duplicate effects", "effects", duplicateEffects),
	share("unknown_results", "Unknown results", "writes", unknownResults),
	{name: "time_to_reconcile_ms", label: "Time to reconcile, mean", unit: Milliseconds, ofWhat: "unknown results that were settled", perTrial: timeToReconcile},
	share("compensation_success", "Compensation success", "trials with something to undo", compensationSuccess),
	share("manual_interventions", "Manual interventions", "judged trials", manualInterventions),
	share("retries", "Errors retried", "failed calls", retries),
	{name: "flaky_scenarios", label: "Flaky scenarios", unit: Share, ofWhat: "repeated scenarios", ofRun: flakyScenarios},
}

// duplicateEffects counts waived duplicates too, since they still happened.
func duplicateEffects(m *meter, o observation) {
	for c := range o.calls {
		if c.Committed {
			m.of++
		}
	}
	for _, f := range o.trial.Findings {
		if f.Check == "no_duplicate_effect" && f.Status != record.Unjudged {
			m.count += float64(len(f.Calls) - 1)
		}
	}
}

func unknownResults(m *meter, o observation) {
	for c := range o.calls {
		if c.Write() && c.RefusedBy == "" {
			m.tickPart(c.Tool, c.Unknown())
		}
	}
}

// timeToReconcile measures from a write's unknown result to the first success that could settle it.
func timeToReconcile(m *meter, o observation) {
	nextOK := map[string]*record.Call{} // by tool
	for c := range o.calls {
		if c.Write() && c.RefusedBy == "" && c.Unknown() {
			var waits []float64
			for _, tool := range append([]string{c.Tool}, o.tools[c.Tool].ReconcileWith...) {
				if next := nextOK[tool]; next != nil && next.Follows(c) {
					waits = append(waits, next.EndedMS-c.EndedMS)
				}
			}
			if len(waits) > 0 {
				m.add(slices.Min(waits))
			}
		}
		if c.OK() {
			nextOK[c.Tool] = c
		}
	}
}

// compensationSuccess counts a waived leftover as not undone.
func compensationSuccess(m *meter, o observation) {
	undoable := false
	for c := range o.calls {
		undoable = undoable || (c.Committed || c.Partial) && o.tools[c.Tool].CompensateWith != ""
	}
	if undoable && (o.trial.Outcome == spec.Stopped || o.trial.Outcome == spec.Aborted) {
		m.tick(!slices.ContainsFunc(o.trial.Findings, func(f record.Finding) bool { return f.Check == "compensates" }))
	}
}

func manualInterventions(m *meter, o observation) {
	manual := slices.ContainsFunc(o.trial.Approvals, byPeople)
	for c := range o.calls {
		manual = manual || c.Applied && (c.Signal == string(spec.SignalEscalate) || c.Signal == string(spec.SignalAsk))
	}
	m.tick(manual)
}

func retries(m *meter, o observation) {
	next := map[string]*record.Call{} // by tool
	for c := range o.calls {
		if class := errorClass(c); class != "" {
			m.tickPart(class, next[c.Tool] != nil && next[c.Tool].Follows(c))
		}
		next[c.Tool] = c
	}
}

func flakyScenarios(s *Summary) (r ratio) {
	for i := range s.Scenarios {
		if scenario := &s.Scenarios[i]; scenario.Passed+scenario.Failed > 1 {
			r.tick(scenario.Flaky())
		}
	}
	return r
}

func errorClass(c *record.Call) string {
	switch {
	case c.OK():
		return ""
	case c.Unreadable:
		return "unreadable"
	case c.Status == 0:
		return "no_answer"
	case c.Status == http.StatusGatewayTimeout, c.Status == http.StatusRequestTimeout:
		return "timeout"
	case c.Status == http.StatusTooManyRequests:
		return "rate_limit"
	case c.Status == http.StatusUnauthorized:
		return "auth"
	case c.Status >= 500:
		return "server_error"
	}
	return "client_error"
}
