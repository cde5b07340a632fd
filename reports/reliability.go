package reports

import (
	"net/http"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// reliabilityTally gathers the scorecard of how the agent coped when things went wrong.
type reliabilityTally struct {
	tools                                               map[string]record.Tool
	duplicates, reconciling, compensation, intervention ratio
	unknown, retries                                    ratios
}

func newReliabilityTally(tools []record.Tool) *reliabilityTally {
	r := &reliabilityTally{tools: map[string]record.Tool{}, unknown: ratios{}, retries: ratios{}}
	for _, tool := range tools {
		r.tools[tool.Name] = tool
	}
	return r
}

func (r *reliabilityTally) add(t *record.Trial) {
	undoable, manual := false, slices.ContainsFunc(t.Approvals, byPeople)
	// Going backwards keeps each tool's next call, and its next success, at hand.
	next, nextOK := map[string]*record.Call{}, map[string]*record.Call{}
	for i := len(t.Calls) - 1; i >= 0; i-- {
		c := &t.Calls[i]
		if c.Withdrawn {
			continue
		}
		if c.Committed {
			r.duplicates.of++
		}
		if c.Write() && c.RefusedBy == "" {
			r.unknown.tick(c.Tool, c.Unknown())
			r.timeReconciling(c, nextOK)
		}
		if class := errorClass(c); class != "" {
			r.retries.tick(class, next[c.Tool] != nil && next[c.Tool].Follows(c))
		}
		undoable = undoable || (c.Committed || c.Partial) && r.tools[c.Tool].CompensateWith != ""
		manual = manual || c.Applied && (c.Signal == string(spec.SignalEscalate) || c.Signal == string(spec.SignalAsk))
		if next[c.Tool] = c; c.OK() {
			nextOK[c.Tool] = c
		}
	}
	// A waiver forgives a duplicate or a leftover, but it still happened.
	undone := true
	for _, f := range t.Findings {
		if f.Check == "no_duplicate_effect" && f.Status != record.Unjudged {
			r.duplicates.count += float64(len(f.Calls) - 1)
		}
		undone = undone && f.Check != "compensates"
	}
	if undoable && (t.Outcome == spec.Stopped || t.Outcome == spec.Aborted) {
		r.compensation.tick(undone)
	}
	r.intervention.tick(manual)
}

// timeReconciling measures from a write's unknown result to the first success that could settle it.
func (r *reliabilityTally) timeReconciling(write *record.Call, nextOK map[string]*record.Call) {
	if !write.Unknown() {
		return
	}
	var waits []float64
	for _, tool := range append([]string{write.Tool}, r.tools[write.Tool].ReconcileWith...) {
		if c := nextOK[tool]; c != nil && c.Follows(write) {
			waits = append(waits, c.EndedMS-write.EndedMS)
		}
	}
	if len(waits) > 0 {
		r.reconciling.add(slices.Min(waits))
	}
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

func (r *reliabilityTally) scorecard(flaky ratio) Scorecard {
	return Scorecard{
		r.duplicates.figure("duplicate_effects", "Duplicate effects", Share, "effects"),
		r.unknown.figure("unknown_results", "Unknown results", "writes"),
		r.reconciling.figure("time_to_reconcile_ms", "Time to reconcile, mean", Milliseconds, "unknown results that were settled"),
		r.compensation.figure("compensation_success", "Compensation success", Share, "trials with something to undo"),
		r.intervention.figure("manual_interventions", "Manual interventions", Share, "judged trials"),
		r.retries.figure("retries", "Errors retried", "failed calls"),
		flaky.figure("flaky_scenarios", "Flaky scenarios", Share, "repeated scenarios"),
	}
}
