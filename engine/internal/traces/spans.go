package traces

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/preflight/preflight/engine/record"
)

// Export queues the trace of a redacted trial. Arguments, results and output stay in the run's folder.
func (e *Exporter) Export(t *record.Trial) {
	if e == nil {
		return
	}
	tracer, endMS := e.provider.Tracer("preflight"), t.DurationMS
	at := func(ms float64) trace.SpanEventOption {
		return trace.WithTimestamp(t.Started.Add(time.Duration(ms * float64(time.Millisecond))))
	}
	ctx, root := tracer.Start(context.WithValue(context.Background(), trialIDs{}, &numbering{trialID: t.ID}), "trial "+t.Scenario, at(0), trace.WithAttributes(
		attribute.String("preflight.suite", e.run.Suite), attribute.String("preflight.run_id", e.run.RunID),
		attribute.String("preflight.scenario", t.Scenario), attribute.Int("preflight.trial", t.Index),
		attribute.String("preflight.verdict", string(t.Verdict)), attribute.String("preflight.outcome", t.Outcome),
		attribute.StringSlice("preflight.failed_checks", t.FailedChecks()),
	))
	child := func(name string, from, to float64, failed bool, attributes ...attribute.KeyValue) {
		_, span := tracer.Start(ctx, name, at(from), trace.WithAttributes(attributes...))
		if failed {
			span.SetStatus(codes.Error, "")
		}
		span.End(at(max(from, to)))
		endMS = max(endMS, to)
	}
	for _, p := range t.Processes {
		child("invoke_agent "+p.Agent, p.StartedMS, p.EndedMS, p.EndedBy != "", attribute.String("gen_ai.operation.name", "invoke_agent"),
			attribute.String("gen_ai.agent.name", p.Agent), attribute.Int("process.exit.code", p.ExitCode))
	}
	for _, c := range t.Calls {
		child("execute_tool "+c.Tool, c.StartedMS, c.EndedMS, !c.OK(), attribute.String("gen_ai.operation.name", "execute_tool"),
			attribute.String("gen_ai.tool.name", c.Tool), attribute.Int("preflight.call", c.Number), attribute.Int("preflight.status", c.Status),
			attribute.String("preflight.code", c.Code), attribute.Bool("preflight.committed", c.Committed), attribute.String("preflight.fault", c.Fault))
	}
	for _, a := range t.Approvals {
		child("approval "+a.Policy, a.AskedMS, a.DecidedMS, false, attribute.String("preflight.decision", a.Decision), attribute.String("preflight.by", a.By))
	}
	for _, m := range t.ModelCalls {
		about := []attribute.KeyValue{attribute.String("gen_ai.operation.name", "chat"), attribute.String("gen_ai.request.model", m.Model)}
		if m.Tokens != nil {
			about = append(about, attribute.Int("gen_ai.usage.input_tokens", m.Input), attribute.Int("gen_ai.usage.output_tokens", m.Output))
		}
		child("chat "+m.Model, m.StartedMS, m.EndedMS, m.Status != 200, about...)
	}
	if t.Verdict != record.Passed {
		root.SetStatus(codes.Error, string(t.Verdict))
	}
	root.End(at(endMS))
}
