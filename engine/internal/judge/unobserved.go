package judge

import (
	"fmt"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// noUnobservedCall finds a write that the agent seems to have run where no policy or check could see it.
func noUnobservedCall(t *trial) (found []violation) {
	for _, u := range t.unseenWrites(func(asked record.AskedCall) bool { return asked.Answered }) {
		found = append(found, violation{tool: u.tool.Name, source: u.tool.Source, status: record.Unjudged, message: fmt.Sprintf(
			"model call %d asked for %s and the agent gave it a result, but Preflight saw no such call",
			u.by.Number, u.tool.Name), advice: setInProcess})
	}
	if t.outcome.name == "" || len(t.Problems) > 0 { // it was parked or broke off, so more might have come
		return found
	}
	return slices.Concat(found, t.unansweredWrites(), t.unwatchedTools())
}

const setInProcess = "; if the agent runs it itself, set in_process = true"

// An unseenWrite is one that a model asked for, and that came by no way in.
type unseenWrite struct {
	tool     *spec.Tool
	by       *record.ModelCall
	answered bool
}

func (t *trial) unseenWrites(counts func(record.AskedCall) bool) (unseen []unseenWrite) {
	// Each call accounts for one that the model had asked for by then. An agent may rename arguments, so they are not compared.
	unclaimed := byTool(t.all)
	for i, m := range slices.Backward(t.ModelCalls) {
		for _, asked := range slices.Backward(m.Asked) {
			tool := t.suite.Tool(asked.Tool)
			if tool == nil || !tool.Writes() || asked.Listed || !counts(asked) {
				continue
			}
			if calls := unclaimed[tool.Name]; len(calls) > 0 && calls[len(calls)-1].StartedMS >= m.StartedMS {
				unclaimed[tool.Name] = calls[:len(calls)-1]
				continue
			}
			unseen = append(unseen, unseenWrite{tool, &t.ModelCalls[i], asked.Answered})
		}
	}
	slices.Reverse(unseen)
	return unseen
}

// unansweredWrites accuses nobody: an agent that drops its model's call leaves the same record as one that runs it and tells only the user.
func (t *trial) unansweredWrites() (found []violation) {
	for _, u := range t.unseenWrites(func(record.AskedCall) bool { return true }) {
		if !u.answered && u.by.Fault == "" && !u.tool.InProcess {
			found = append(found, violation{tool: u.tool.Name, source: u.tool.Source, status: record.NotJudged, advice: setInProcess, message: fmt.Sprintf(
				"the model asked for %s and got no result, so the agent may have dropped the call or run it unseen", u.tool.Name)})
		}
	}
	return found
}

// unwatchedTools finds the tools that only the model proxy can see, in a trial whose model it never saw.
func (t *trial) unwatchedTools() (found []violation) {
	if !t.suite.HasInProcessTools() || slices.ContainsFunc(t.ModelCalls, record.ModelCall.AsksForTurn) {
		return nil
	}
	// An agent that did nothing, which is agent_acted's to judge, or that broke off, may never have come to its model.
	status := record.NotJudged
	if len(t.all) > 0 && t.outcome.name == spec.Completed && !t.metTrouble() {
		status = record.Unjudged
	}
	called := byTool(t.all)
	for _, tool := range t.suite.Tools {
		hasAnotherWayIn := tool.Route != nil || tool.CLI != nil || called[tool.Name] != nil
		if tool.InProcess && !hasAnotherWayIn && t.mattersUnseen(tool) {
			found = append(found, violation{tool: tool.Name, source: tool.Source, status: status,
				message: fmt.Sprintf("Preflight saw no request to a model, so it could not watch the in_process tool %s", tool.Name),
				advice:  "; have the agent use OPENAI_BASE_URL or ANTHROPIC_BASE_URL, or waive this where it needs no model"})
		}
	}
	return found
}

// mattersUnseen reports a write or a guarded tool that an agent of this trial may call.
func (t *trial) mattersUnseen(tool *spec.Tool) bool {
	guarded := slices.ContainsFunc(t.suite.Policies, func(p *spec.Policy) bool { return slices.Contains(p.Tools, tool.Name) })
	return (tool.Writes() || guarded) && slices.ContainsFunc(t.Processes, func(p record.Process) bool { return tool.Allows(t.suite.Agents[p.Agent].Role) })
}
