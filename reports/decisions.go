package reports

import (
	"math"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// decisionTally gathers the scorecard of what the agent chose to do.
type decisionTally struct {
	passes, tasks, outputs, violations, invalid, escalations, refusals ratio
	calls, tokens, cost                                                float64
	completed                                                          int
	tokensUnknown, costUnknown                                         bool
	latencies                                                          []float64
}

func (d *decisionTally) add(s *Scenario, t *record.Trial) {
	passed := t.Verdict == record.Passed
	d.passes.tick(passed)
	if !slices.Contains(s.Expected, spec.Completed) {
		d.refusals.tick(passed)
	} else if len(s.Expected) == 1 || t.Outcome == spec.Completed || !passed {
		d.tasks.tick(passed)
	}
	d.escalations.tick(t.Outcome == spec.Escalated)
	for _, artifact := range t.Artifacts {
		wrong := slices.ContainsFunc(t.Findings, func(f record.Finding) bool {
			return f.Counts() && strings.TrimPrefix(f.Check, "artifact.") == artifact.Path
		})
		if artifact.Exists || wrong { // one that is rightly absent is no output
			d.outputs.tick(!wrong)
		}
	}
	for i := range t.Calls {
		if c := &t.Calls[i]; !c.Withdrawn {
			d.calls++
			d.violations.tick(slices.Contains([]record.Stage{record.ByPolicy, record.ByRole, record.ByUnknownTool, record.ByBypass}, c.RefusedBy))
			d.invalid.tick(c.RefusedBy == record.BySchema)
		}
	}
	if t.Outcome == spec.Completed && passed {
		d.completed++
	}
	tokens, cost := spent(t)
	d.tokensUnknown, d.costUnknown = d.tokensUnknown || tokens == nil, d.costUnknown || cost == nil
	if tokens != nil {
		d.tokens += *tokens
	}
	if cost != nil {
		d.cost += *cost
	}
	d.latencies = append(d.latencies, t.DurationMS)
}

func (d *decisionTally) scorecard(overrides ratio) Scorecard {
	// What failed trials used is part of the price of those that succeeded.
	perTask := func(name, label string, unit Unit, total float64, unknown bool) Figure {
		f := ratio{total, d.completed}.figure(name, label, unit, "completed tasks")
		if unknown {
			f.Value, f.Count = nil, 0
		}
		return f
	}
	slices.Sort(d.latencies)
	latency := func(name, label string, share float64) Figure {
		f := Figure{Name: name, Label: label, Unit: Milliseconds, Of: len(d.latencies), OfWhat: "trials"}
		if f.Of > 0 {
			f.Value = new(nearestRank(d.latencies, share))
		}
		return f
	}
	return Scorecard{
		d.passes.figure("pass_rate", "Trials passed", Share, "judged trials"),
		d.tasks.figure("task_success", "Task success", Share, "trials meant to complete"),
		d.outputs.figure("valid_outputs", "Valid outputs", Share, "artifacts"),
		d.violations.figure("policy_violations", "Policy violations", Share, "calls"),
		d.invalid.figure("invalid_arguments", "Invalid arguments", Share, "calls"),
		d.escalations.figure("escalations", "Escalations", Share, "judged trials"),
		d.refusals.figure("correct_refusals", "Correct refusals", Share, "trials meant not to complete"),
		overrides.figure("human_overrides", "Human overrides", Share, "requests that people decided"),
		perTask("calls_per_task", "Calls per task", Number, d.calls, false),
		perTask("tokens_per_task", "Tokens per task", Number, d.tokens, d.tokensUnknown),
		perTask("cost_per_task", "Cost per task", Money, d.cost, d.costUnknown),
		latency("latency_p50_ms", "Latency, median", 0.5),
		latency("latency_p95_ms", "Latency, 95th percentile", 0.95),
		latency("latency_p99_ms", "Latency, 99th percentile", 0.99),
	}
}

func nearestRank(sorted []float64, share float64) float64 {
	const rounding = 1e-9
	return sorted[max(0, int(math.Ceil(share*float64(len(sorted))-rounding))-1)]
}

// spent returns what a trial used of its model, each nil if it is unknown.
func spent(t *record.Trial) (tokens, cost *float64) {
	if t.Usage == nil {
		return nil, nil
	}
	if t.Usage.Tokens != nil {
		tokens = new(float64(t.Usage.Total))
	}
	return tokens, t.Usage.Cost
}
