package door

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/spec"
)

// A trial is everything that is served for one gateway.
type trial struct {
	prefix  string
	gateway *gateway.Gateway
	rest    http.Handler    // nil unless a tool has a route
	ctx     context.Context // ends the requests of a service that outlives the trial
	cancel  context.CancelFunc

	mu     sync.Mutex
	host   *spec.Agent // the one that is running
	mounts map[string]http.Handler
	mcp    map[*spec.Agent]*mcpDoor // by caller, made on first use
}

// route finds the handler of a request, whose tools and mounts are below the prefix.
func (t *trial) route(prefix string, r *http.Request) (handler http.Handler, isREST bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	path, below := strings.CutPrefix(r.URL.Path, prefix+"/")
	first, rest, _ := strings.Cut(path, "/")
	if mounted := t.mounts[first]; below && mounted != nil {
		return http.StripPrefix(prefix+"/"+first, mounted), false
	}
	// Only the agents inside the running one have a URL, or any agent could borrow a role.
	var as *spec.Agent
	if name, inner, _ := strings.Cut(rest, "/"); first == "agents" && t.host != nil && t.host.Holds(t.gateway.Suite.Agents[name]) {
		as, path = t.gateway.Suite.Agents[name], inner
	}
	switch {
	case below && (path == "mcp" || path == "mcp/") && t.ctx.Err() == nil:
		if t.mcp[as] == nil {
			t.mcp[as] = newMCPDoor(t.gateway, as)
		}
		return t.mcp[as].handler(prefix == ""), false
	case t.rest != nil && (!below || prefix == "" && as == nil && first != "tools"):
		return t.rest, true
	case !below:
		return refusal(http.StatusNotFound, "not_found", noTrial), false
	case first == "agents" && as == nil:
		return refusal(http.StatusNotFound, "unknown_agent", "No agent of this name is part of the one that is running. Declare it with part_of."), false
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serveTools(t.gateway, as, path, w, r) }), false
}

const noTrial = "No trial is at this address. Use PREFLIGHT_URL as it is given."

func refusal(status int, code, message string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { writeError(w, status, code, message) })
}

func (t *trial) close() {
	t.cancel()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, d := range t.mcp {
		d.close()
	}
}
