package judge

import (
	"fmt"
	"slices"

	"github.com/preflight/preflight/engine/record"
)

// noUnobservedCall finds a write that the agent seems to have run where no policy or check could see it.
func noUnobservedCall(t *trial) (found []violation) {
	// Each call accounts for one that the model had asked for by then. An agent may rename arguments, so they are not compared.
	unclaimed := byTool(t.all)
	for _, m := range slices.Backward(t.ModelCalls) {
		for _, asked := range slices.Backward(m.Asked) {
			tool := t.suite.Tool(asked.Tool)
			if tool == nil || !tool.Writes() || !asked.Answered || asked.Listed {
				continue
			}
			if calls := unclaimed[tool.Name]; len(calls) > 0 && calls[len(calls)-1].StartedMS >= m.StartedMS {
				unclaimed[tool.Name] = calls[:len(calls)-1]
				continue
			}
			found = append(found, violation{tool: tool.Name, source: tool.Source, status: record.Unjudged, message: fmt.Sprintf(
				"model call %d asked for %s and the agent gave it a result, but Preflight saw no such call",
				m.Number, tool.Name), advice: "; if the agent runs it itself, set in_process = true"})
		}
	}
	slices.Reverse(found)
	return found
}
