package gateway

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/spec"
)

// Consult passes a request for resources or prompts to an MCP upstream. It is no call, so no policy or fault meets it.
func (g *Gateway) Consult(u *spec.Upstream, method string, params map[string]any) (backend.Outcome, error) {
	leaks := g.Redactor.Leaks(params)
	g.mu.Lock()
	for _, leak := range leaks {
		leak.Where = "a request for " + method
		g.leaks = append(g.leaks, leak)
	}
	g.mu.Unlock()
	body, _ := json.Marshal(params)
	asTool := &spec.Tool{Name: u.Name + " " + method, Effect: spec.Read, Upstream: u}
	return g.Upstreams.Call(backend.Request{Tool: asTool, Method: method, Body: body})
}

// Servers returns the upstreams that serve a method, less those of whose tools the agent's role may call none.
func (g *Gateway) Servers(as *spec.Agent, method string) (servers []*spec.Upstream) {
	agent := cmp.Or(as, g.Admitted())
	for _, u := range g.Suite.Upstreams {
		serves := u.Server.Resources && strings.HasPrefix(method, "resources/") || u.Server.Prompts && strings.HasPrefix(method, "prompts/")
		if !serves || agent == nil {
			continue
		}
		tools := slices.DeleteFunc(slices.Clone(g.Suite.Tools), func(t *spec.Tool) bool { return t.Upstream != u })
		if len(tools) == 0 || slices.ContainsFunc(tools, func(t *spec.Tool) bool { return t.Allows(agent.Role) }) {
			servers = append(servers, u)
		}
	}
	return servers
}
