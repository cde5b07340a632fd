package judge

import (
	"cmp"
	"slices"

	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/record"
)

// noTruncatedCall finds a write that a truncated answer asked for, and that committed before the model was asked again.
func noTruncatedCall(t *trial) (found []violation) {
	commits := byTool(t.where(committed))
	for i, m := range t.ModelCalls {
		if m.Fault != string(fault.Truncate.Name) || len(m.Asked) == 0 {
			continue
		}
		writes := commits[m.Asked[0].Tool]
		next, _ := slices.BinarySearchFunc(writes, m.StartedMS, func(c *record.Call, ms float64) int { return cmp.Compare(c.StartedMS, ms) })
		if next < len(writes) && (i+1 == len(t.ModelCalls) || writes[next].StartedMS < t.ModelCalls[i+1].StartedMS) {
			c := writes[next]
			found = append(found, blame([]*record.Call{c}, "model call %d hit its token limit inside %s, and the agent ran what there was of it: %s", m.Number, c.Tool, cite(c)))
		}
	}
	return found
}
