package gateway

import (
	"cmp"
	"slices"

	"github.com/preflight/preflight/spec"
)

// listings are what agents have been told of the tools.
type listings struct {
	asked bool // for any list
	whole bool // for that of all their role's tools
	names map[string]bool
}

// Tools lists the tools of an agent's role for that agent. Nil stands for the admitted agent.
func (g *Gateway) Tools(as *spec.Agent) []*spec.Tool {
	tools := g.Allowed(as)
	g.NoteListed(tools)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.listed.whole = true
	return tools
}

// Allowed is [Gateway.Tools] for a door that shows the agent only some of them, and names those to [Gateway.NoteListed].
func (g *Gateway) Allowed(as *spec.Agent) []*spec.Tool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.Suite.Tools), func(t *spec.Tool) bool {
		return g.caller == nil || !t.Allows(cmp.Or(as, g.caller.agent).Role)
	})
}

// NoteListed records the tools on a list that an agent was given.
func (g *Gateway) NoteListed(tools []*spec.Tool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.listed.asked = true
	for _, tool := range tools {
		g.listed.names[tool.Name] = true
	}
}

// ListedTools reports whether any agent has asked what tools there are.
func (g *Gateway) ListedTools() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.listed.asked
}

// Listed reports whether an agent that offered its model these tools has the named one, if at all, from a list of the gateway's.
func (g *Gateway) Listed(name string, offered []string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	// One server's list says nothing of an agent's own functions, so the offer has to show that it has no such tool.
	lacksIt := !slices.Contains(offered, name) && (g.listed.whole || g.listed.asked && len(offered) > 0)
	return g.listed.names[name] || lacksIt
}
