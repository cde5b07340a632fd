package judge

import (
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

func handsOff(c *record.Call) bool { return c.Applied && c.Signal == string(spec.SignalHandoff) }

// handsTo reports a delivered handoff to that agent from another.
func handsTo(c *record.Call, agent string) bool {
	return handsOff(c) && c.HandoffTo == agent && c.Agent != agent
}

// agentsIn returns who had the work in a process's turn, in order: the agent
// itself, and then its parts. A part is only known to have taken over once it
// calls, and an agent that has handed off does not take the work back by calling.
func (t *trial) agentsIn(p *record.Process) []string {
	host, agents, away := t.suite.Agents[p.Agent], []string{p.Agent}, map[string]bool{}
	for _, c := range t.all {
		if c.Turn != p.Turn {
			continue
		}
		if !away[c.Agent] {
			agents = append(agents, c.Agent)
		}
		if handsOff(c) && host.Holds(t.suite.Agents[c.HandoffTo]) {
			away[c.Agent] = true
			away[c.HandoffTo] = false
			if handsTo(c, p.Agent) {
				agents = append(agents, p.Agent)
			}
		}
	}
	return slices.Compact(agents)
}

// lastAgent is the one whose outcome is the trial's.
func (t *trial) lastAgent() string {
	agents := t.agentsIn(t.last())
	return agents[len(agents)-1]
}
