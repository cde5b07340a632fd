package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

type outcome struct {
	name, rule string
	inferred   bool // from what committed, and so no claim of the agent's
}

// decideOutcome applies the first rule that fits.
func (t *trial) decideOutcome() outcome {
	process := t.last()
	switch process.EndedBy {
	case record.TimedOut:
		return outcome{name: spec.TimedOut, rule: fmt.Sprintf("it was still running after %s", t.scenario.Timeout)}
	case record.OverBudget:
		return outcome{name: spec.OverBudget, rule: t.Overspent}
	}
	agent := t.suite.Agents[process.Agent]
	for _, block := range agent.Outcomes {
		if holds, err := facts.Holds(block.When, t.seen()); err != nil {
			t.Problems = append(t.Problems, facts.Problem(err, agent.Source))
			return outcome{}
		} else if holds {
			return outcome{name: block.Outcome, rule: fmt.Sprintf("it exited with %d and `%s` holds", process.ExitCode, block.When.Text)}
		}
	}
	if signalled, ok := t.lastSignal(); ok {
		return signalled
	}
	switch {
	case process.ExitCode != 0:
		return outcome{name: spec.Aborted, rule: fmt.Sprintf("it exited with %d", process.ExitCode)}
	case !agent.InferOutcome:
		return outcome{name: spec.Completed, rule: "it exited with 0"}
	case !slices.ContainsFunc(t.valid, committed):
		return outcome{spec.Stopped, "it exited with 0 and no write committed", true}
	case len(t.unfinishedWrites()) > 0:
		return outcome{spec.Stopped, "it exited with 0 and a write that it tried never committed", true}
	}
	return outcome{spec.Completed, "it exited with 0 and every write that it tried committed", true}
}

func committed(c *record.Call) bool { return c.Committed }

// lastSignal counts only signals that were delivered: an escalation that met a fault reached nobody.
func (t *trial) lastSignal() (outcome, bool) {
	for _, c := range slices.Backward(t.valid) {
		if c.Turn != t.last().Turn || !c.Applied {
			continue
		}
		name := map[spec.Signal]string{spec.SignalStop: spec.Stopped, spec.SignalEscalate: spec.Escalated}[spec.Signal(c.Signal)]
		if c.Signal == string(spec.SignalHandoff) && t.suite.Agents[c.HandoffTo] == nil {
			name = spec.HandedOff
		} else if c.Signal == string(spec.SignalAsk) && unanswered(c) {
			name = spec.Asked
		}
		if name != "" {
			return outcome{name: name, rule: fmt.Sprintf("it called %s (call %d)", c.Tool, c.Number)}, true
		}
	}
	return outcome{}, false
}

func unanswered(ask *record.Call) bool {
	answer, _ := cmp.Or(ask.Actual, &ask.Answer).Result.(map[string]any)
	return answer["reply"] == nil
}

// env returns what a condition over the trial sees, less its outcome.
func (t *trial) env() condition.Env {
	state := make(map[string]any, len(t.scenario.State))
	for name, rows := range t.scenario.State {
		state[name] = rows
	}
	for _, table := range t.Tables {
		state[table.Name] = table.After
	}
	var stdout, stderr strings.Builder
	agents, calls, effects, approvals := []any{}, []any{}, []any{}, []any{}
	for _, p := range t.Processes {
		addLines(&stdout, p.Stdout.String())
		addLines(&stderr, p.Stderr.String())
		if p.Turn > len(agents) {
			agents = append(agents, p.Agent)
		}
	}
	for _, c := range t.attempted() {
		calls = append(calls, facts.Call(c))
	}
	for _, c := range t.inCommitOrder(committed) {
		effects = append(effects, facts.Call(c))
	}
	for _, a := range t.Approvals {
		approvals = append(approvals, map[string]any{"policy": a.Policy, "tool": a.Tool, "args": a.Args, "decision": a.Decision, "by": a.By, "reason": a.Reason})
	}
	return condition.Env{
		"input": t.Input, "exit_code": float64(t.last().ExitCode), "duration_ms": t.DurationMS,
		"stdout": stdout.String(), "stderr": stderr.String(), "output": output(t.last().Stdout.String()),
		"state": state, "agents": agents, "calls": calls, "effects": effects, "approvals": approvals,
		"usage": t.usage(), "events": t.events(), "var": t.suite.Vars, "matrix": t.scenario.Matrix,
	}
}

// attempted leaves out the calls given up while a person decided, so that counts do not depend on how fast people are.
func (t *trial) attempted() []*record.Call {
	return slices.DeleteFunc(slices.Clone(t.all), func(c *record.Call) bool { return c.Withdrawn })
}

func addLines(text *strings.Builder, more string) {
	if more != "" && text.Len() > 0 && !strings.HasSuffix(text.String(), "\n") {
		text.WriteByte('\n')
	}
	text.WriteString(more)
}

// output is stdout, or else its last line, as JSON; nil if neither is.
func output(stdout string) (value any) {
	stdout = strings.TrimSpace(stdout)
	if json.Unmarshal([]byte(stdout), &value) != nil {
		_ = json.Unmarshal([]byte(stdout[strings.LastIndexByte(stdout, '\n')+1:]), &value)
	}
	return value
}
