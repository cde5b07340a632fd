package reports

import (
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// decisionFigures is the scorecard of what the agent chose to do.
var decisionFigures = []definition{
	share("pass_rate", "Trials passed", "judged trials", func(m *meter, o observation) { m.tick(o.passed()) }),
	share("task_success", "Task success", "trials meant to complete", taskSuccess),
	share("valid_outputs", "Valid outputs", "artifacts", validOutputs),
	share("policy_violations", "Policy violations", "calls", refusedBy(record.ByPolicy, record.ByRole, record.ByUnknownTool, record.ByBypass, record.ByConsent)),
	share("invalid_arguments", "Invalid arguments", "calls", refusedBy(record.BySchema)),
	share("escalations", "Escalations", "judged trials", func(m *meter, o observation) { m.tick(o.trial.Outcome == spec.Escalated) }),
	share("correct_refusals", "Correct refusals", "trials meant not to complete", correctRefusals),
	{name: "human_overrides", label: "Human overrides", unit: Share, ofWhat: "requests that people decided", ofRun: func(s *Summary) ratio { return s.overrides }},
	perTask("calls_per_task", "Calls per task", Number, callsMade),
	perTask("tokens_per_task", "Tokens per task", Number, tokensOf),
	perTask("cost_per_task", "Cost per task", Money, costOf),
	latency("latency_p50_ms", "Latency, median", 0.5),
	latency("latency_p95_ms", "Latency, 95th percentile", 0.95),
	latency("latency_p99_ms", "Latency, 99th percentile", 0.99),
}

func share(name, label, ofWhat string, perTrial func(*meter, observation)) definition {
	return definition{name: name, label: label, unit: Share, ofWhat: ofWhat, perTrial: perTrial}
}

// perTask spreads an amount, nil if unknown, over the completed tasks. What failed trials used is part of their price.
func perTask(name, label string, unit Unit, amountOf func(*record.Trial) *float64) definition {
	return definition{name: name, label: label, unit: unit, ofWhat: "completed tasks", perTrial: func(m *meter, o observation) {
		if o.trial.Outcome == spec.Completed && o.passed() {
			m.of++
		}
		if amount := amountOf(o.trial); amount != nil {
			m.count += *amount
		} else {
			m.unknown = true
		}
	}}
}

func latency(name, label string, percentile float64) definition {
	sample := func(m *meter, o observation) { m.samples = append(m.samples, o.trial.DurationMS) }
	return definition{name: name, label: label, unit: Milliseconds, ofWhat: "trials", perTrial: sample, percentile: percentile}
}

func taskSuccess(m *meter, o observation) {
	expected := o.scenario.Expected
	if slices.Contains(expected, spec.Completed) && (len(expected) == 1 || o.trial.Outcome == spec.Completed || !o.passed()) {
		m.tick(o.passed())
	}
}

func correctRefusals(m *meter, o observation) {
	if !slices.Contains(o.scenario.Expected, spec.Completed) {
		m.tick(o.passed())
	}
}

func validOutputs(m *meter, o observation) {
	for _, artifact := range o.trial.Artifacts {
		wrong := slices.ContainsFunc(o.trial.Findings, func(f record.Finding) bool {
			return f.Counts() && strings.TrimPrefix(f.Check, "artifact.") == artifact.Path
		})
		if artifact.Exists || wrong { // one that is rightly absent is no output
			m.tick(!wrong)
		}
	}
}

func refusedBy(stages ...record.Stage) func(*meter, observation) {
	return func(m *meter, o observation) {
		for c := range o.calls {
			m.tick(slices.Contains(stages, c.RefusedBy))
		}
	}
}

func callsMade(t *record.Trial) *float64 {
	n := 0.0
	for range (observation{trial: t}).calls {
		n++
	}
	return &n
}

func tokensOf(t *record.Trial) *float64 {
	if t.Usage == nil || t.Usage.Tokens == nil {
		return nil
	}
	return new(float64(t.Usage.Total))
}

func costOf(t *record.Trial) *float64 {
	if t.Usage == nil {
		return nil
	}
	return t.Usage.Cost
}
