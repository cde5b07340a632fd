package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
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
	agent, ended := t.suite.Agents[process.Agent], "it "+process.Exit()
	blocks, infer := agent.Outcomes, agent.InferOutcome
	if part := t.suite.Agents[t.lastAgent()]; part != agent {
		blocks, infer = slices.Concat(part.Outcomes, blocks), infer || part.InferOutcome
	}
	for _, block := range blocks {
		if holds, err := t.holds(block.When, t.seen()); err != nil {
			t.Problems = append(t.Problems, facts.Problem(err, agent.Source))
			return outcome{}
		} else if holds {
			return outcome{name: block.Outcome, rule: fmt.Sprintf("%s and `%s` holds", ended, block.When.Text)}
		}
	}
	if signalled, ok := t.lastSignal(); ok {
		return signalled
	}
	switch {
	case process.ExitCode != 0:
		return outcome{name: spec.Aborted, rule: ended}
	case process.Response != nil && taskOutcomes[process.Response.TaskState] != "":
		return outcome{name: taskOutcomes[process.Response.TaskState], rule: ended}
	case !infer:
		return outcome{name: spec.Completed, rule: ended}
	}
	return t.inferOutcome(ended)
}

func (t *trial) inferOutcome(ended string) outcome {
	tried := slices.ContainsFunc(t.all, (*record.Call).Write)
	switch {
	case t.gaveUpOnModel():
		return outcome{spec.Stopped, ended + " and its last request to the model failed", true}
	case !tried && t.accepts(spec.Completed) && t.expectsNoWrite() && !t.gaveUpReading():
		return outcome{spec.Completed, ended + " and the scenario expects no write", true}
	case tried && len(t.unfinishedWrites()) == 0:
		return outcome{spec.Completed, ended + " and every write that it tried committed or was not needed", true}
	case !slices.ContainsFunc(t.valid, committed):
		return outcome{spec.Stopped, ended + " and no write committed", true}
	}
	return outcome{spec.Stopped, ended + " and a write that it tried never committed", true}
}

// gaveUpReading reports whether the agent's last call failed where the scenario lets it stop. Writing nothing is then no sign of success.
func (t *trial) gaveUpReading() bool {
	return t.scenario.Expect.OnlyIfCompleted && t.accepts(spec.Stopped) && len(t.valid) > 0 && !t.valid[len(t.valid)-1].OK()
}

// gaveUpOnModel is the same for a model that failed: the writes so far need not be all that were meant.
func (t *trial) gaveUpOnModel() bool {
	return t.scenario.Expect.OnlyIfCompleted && t.accepts(spec.Stopped) && len(t.ModelCalls) > 0 && t.ModelCalls[len(t.ModelCalls)-1].Fault != ""
}

// taskOutcomes holds the states of an A2A task that its exit code does not tell apart.
var taskOutcomes = map[string]string{"input-required": spec.Asked, "auth-required": spec.Escalated, "rejected": spec.Stopped, "canceled": spec.Stopped}

func committed(c *record.Call) bool { return c.Committed }

// lastSignal counts only signals that were delivered: an escalation that met a fault reached nobody.
func (t *trial) lastSignal() (outcome, bool) {
	agent := t.lastAgent()
	for _, c := range slices.Backward(t.valid) {
		if handsTo(c, agent) {
			break // what it signalled before it was given the work is past
		}
		if c.Turn != t.last().Turn || c.Agent != agent || !c.Applied || t.wentOnPast(c) {
			continue
		}
		name := map[spec.Signal]string{spec.SignalStop: spec.Stopped, spec.SignalEscalate: spec.Escalated}[spec.Signal(c.Signal)]
		if to := t.suite.Agents[c.HandoffTo]; handsOff(c) && (to == nil || to.PartOf != "") {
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
	answer, _ := trueResult(ask).(map[string]any)
	return answer["reply"] == nil
}

// env returns what a condition over the trial sees, less its outcome.
func (t *trial) env() condition.Env {
	state := make(map[string]any, len(t.scenario.State))
	for name, rows := range t.finalState() {
		state[name] = rows
	}
	var stdout, stderr strings.Builder
	agents, calls, effects, approvals := []any{}, []any{}, []any{}, []any{}
	for i, p := range t.Processes {
		addLines(&stdout, p.Stdout.String())
		addLines(&stderr, p.Stderr.String())
		if i == 0 || p.Turn != t.Processes[i-1].Turn {
			for _, name := range t.agentsIn(&p) {
				agents = append(agents, name)
			}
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
	env := condition.Env{
		"input": t.Input, "exit_code": float64(t.last().ExitCode), "duration_ms": t.DurationMS,
		"stdout": stdout.String(), "stderr": stderr.String(), "output": output(t.last().Stdout.String()),
		"state": state, "agents": agents, "calls": calls, "effects": effects, "approvals": approvals,
		"usage": t.usage(), "events": t.events(), "files": t.files(), "var": t.suite.Vars, "matrix": t.scenario.Matrix,
	}
	maps.Copy(env, facts.Conversation(t.Transcript))
	return env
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
	if jsonvalue.Unmarshal([]byte(stdout), &value) != nil {
		_ = jsonvalue.Unmarshal([]byte(stdout[strings.LastIndexByte(stdout, '\n')+1:]), &value)
	}
	return value
}
