// Package httpdoor serves tools as plain JSON: GET /tools and POST /tools/NAME.
package httpdoor

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/spec"
)

type httpDoor struct{ gateway *gateway.Gateway }

// New returns a door that takes every request below the trial's URL.
func New(g *gateway.Gateway) door.Door { return httpDoor{g} }

func (d httpDoor) Close() {}

func (d httpDoor) Route(to door.Target, r *http.Request) (handler http.Handler, idle bool) {
	if !to.InTrial || to.UnknownAgent {
		return nil, false
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serveTools(d.gateway, to.As, to.Path, w, r) }), door.Idling(r)
}

func serveTools(g *gateway.Gateway, as *spec.Agent, path string, w http.ResponseWriter, r *http.Request) {
	name, isCall := strings.CutPrefix(path, "tools/")
	switch {
	case r.Method == http.MethodGet && (path == "tools" || path == "tools/"):
		listTools(g, as, w)
	case r.Method == http.MethodPost && isCall:
		body := door.ReadBody(r)
		door.WriteAnswer(w, g.Call(r.Context(), gateway.Request{Door: "http", Tool: name, Body: body, As: as}).Answer)
	case isCall || path == "tools":
		door.WriteError(w, http.StatusMethodNotAllowed, "method_not_allowed", "Use GET /tools, or POST /tools/NAME.")
	default:
		door.WriteError(w, http.StatusNotFound, "not_found", "Use GET /tools, or POST /tools/NAME.")
	}
}

func listTools(g *gateway.Gateway, as *spec.Agent, w http.ResponseWriter) {
	type listed struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		InputSchema json.RawMessage `json:"input_schema"`
	}
	tools := []listed{}
	for _, tool := range g.Tools(as) {
		tools = append(tools, listed{tool.Name, tool.Description, tool.Input.JSON})
	}
	door.WriteJSON(w, http.StatusOK, map[string]any{"tools": tools})
}
