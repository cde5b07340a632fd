package judge

import (
	"cmp"
	"slices"

	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

func (t *trial) last() *record.Process { return &t.Processes[len(t.Processes)-1] }

func (t *trial) tool(c *record.Call) *spec.Tool { return t.suite.Tool(c.Tool) }

// where returns the valid calls that match.
func (t *trial) where(match func(*record.Call) bool) []*record.Call {
	var calls []*record.Call
	for _, c := range t.valid {
		if match(c) {
			calls = append(calls, c)
		}
	}
	return calls
}

// inCommitOrder returns the valid calls that match, by when they took effect.
func (t *trial) inCommitOrder(match func(*record.Call) bool) []*record.Call {
	calls := t.where(match)
	slices.SortStableFunc(calls, func(a, b *record.Call) int { return cmp.Compare(a.AppliedMS, b.AppliedMS) })
	return calls
}

// group splits calls by a key, keeping their order, and that of the groups' first calls.
func group(calls []*record.Call, key func(*record.Call) string) [][]*record.Call {
	var groups [][]*record.Call
	places := map[string]int{}
	for _, c := range calls {
		k := c.Tool + "\x00" + key(c)
		if _, ok := places[k]; !ok {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], c)
	}
	return groups
}

func (t *trial) identity(c *record.Call) string { return t.tool(c).IdentityOf(c.Args) }

// agree reports whether two calls give the same value for each picked argument that both have.
func agree(a, b map[string]any, picked func(name string) bool) bool {
	for name, value := range a {
		if other := b[name]; value != nil && other != nil && picked(name) && spec.ValueKey(value) != spec.ValueKey(other) {
			return false
		}
	}
	return true
}

func byTool(calls []*record.Call) map[string][]*record.Call {
	return groupBy(calls, func(c *record.Call) string { return c.Tool })
}

// trueResult is what the tool gave, even if the agent was told something else.
func trueResult(c *record.Call) any { return jsonvalue.Unpack(cmp.Or(c.Actual, &c.Answer).Result) }

// gotReply reports whether the call is a question whose answer reached the agent.
func gotReply(c *record.Call) bool {
	if c.Signal != string(spec.SignalAsk) || !c.OK() {
		return false
	}
	answer, _ := jsonvalue.Unpack(c.Result).(map[string]any)
	return answer["reply"] != nil || c.Fault == string(fault.Replace.Name)
}
