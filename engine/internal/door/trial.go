package door

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/preflight/preflight/engine/internal/authority"
	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/spec"
)

// A trial is everything that is served for one gateway.
type trial struct {
	prefix   string
	gateway  *gateway.Gateway
	observer Observer        // usually nil
	ctx      context.Context // ends the requests of a service that outlives the trial
	cancel   context.CancelFunc

	mu     sync.Mutex
	host   *spec.Agent // the one that is running
	mounts map[string]http.Handler
	ca     *authority.Authority
	doors  []Door
}

// route finds the handler of a request, whose tools and mounts are below the prefix.
func (t *trial) route(prefix string, r *http.Request) (handler http.Handler, idle bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if outside := outsideOf(r); outside != nil {
		return t.routeOutside(outside, r), false
	}
	path, below := strings.CutPrefix(r.URL.Path, prefix+"/")
	first, rest, _ := strings.Cut(path, "/")
	if mounted := t.mounts[first]; below && mounted != nil {
		return http.StripPrefix(prefix+"/"+first, mounted), Idling(r)
	}
	to := Target{InTrial: below, Path: path, Fixed: prefix == "", UnknownAgent: first == "agents"}
	// Only the agents inside the running one have a URL, or any agent could borrow a role.
	if name, inner, _ := strings.Cut(rest, "/"); first == "agents" && t.host != nil && t.host.Holds(t.gateway.Suite.Agents[name]) {
		to.As, to.Path, to.UnknownAgent = t.gateway.Suite.Agents[name], inner, false
	}
	for _, d := range t.doors {
		if handler, idle := d.Route(to, r); handler != nil {
			return handler, idle
		}
	}
	if below && to.UnknownAgent {
		return refusal(http.StatusNotFound, "unknown_agent", "No agent of this name is part of the one that is running. Declare it with part_of."), Idling(r)
	}
	return refusal(http.StatusNotFound, "not_found", noTrial), Idling(r)
}

const noTrial = "No trial is at this address. Use PREFLIGHT_URL as it is given."

func refusal(status int, code, message string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { WriteError(w, status, code, message) })
}

func (t *trial) close() {
	t.cancel()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, d := range t.doors {
		d.Close()
	}
}
