package gateway

import (
	"slices"

	"github.com/preflight/preflight/engine/internal/facts"
)

// NoteAllowed records a host that the agent was let through to.
func (g *Gateway) NoteAllowed(authority string) {
	const most = 100
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.allowed) < most && !slices.Contains(g.allowed, authority) {
		g.allowed = append(g.allowed, authority)
	}
}

// NoteProblem makes the trial an error for something that a door saw. A repeat is dropped.
func (g *Gateway) NoteProblem(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if problem := facts.Problem(err, g.Scenario.Agent.Source); !slices.Contains(g.problems, problem) {
		g.problems = append(g.problems, problem)
	}
}
