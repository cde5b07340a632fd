package mcpdoor

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/spec"
)

// ServerURL returns the endpoint of one server of an mcp_config, given the trial's URL.
func ServerURL(trial, upstream string) string {
	return trial + "/servers/" + url.PathEscape(upstream) + "/mcp"
}

// serverAt returns the server that a path is below, or nil, and the rest of the path.
func serverAt(suite *spec.Suite, path string) (*spec.Upstream, string) {
	if below, ok := strings.CutPrefix(path, "servers/"); ok {
		name, rest, _ := strings.Cut(below, "/")
		if i := slices.IndexFunc(suite.Upstreams, func(u *spec.Upstream) bool { return u.Configured != nil && u.Name == name }); i >= 0 {
			return suite.Upstreams[i], rest
		}
	}
	return nil, path
}

// tools returns those that the endpoint lists. A server's has them under the server's
// names, and has the undeclared ones too: the agent is offered all that it would be in production.
func (e *endpoint) tools() (listed []*spec.Tool) {
	if e.upstream == nil {
		return e.gateway.Tools(e.as)
	}
	suite, offered := e.gateway.Suite, map[string]bool{}
	for _, offer := range e.upstream.Offers {
		offered[offer.Name] = true
	}
	declared := map[string]bool{}
	for _, tool := range suite.Tools {
		if tool.Upstream == e.upstream {
			declared[tool.UpstreamName] = true
		}
	}
	var asDeclared []*spec.Tool // a framework may give its model these names, by putting the server's in front
	for _, tool := range e.gateway.Allowed(e.as) {
		if tool.Upstream == e.upstream || tool.Upstream == nil && offered[tool.Name] && !declared[tool.Name] {
			renamed := *tool
			if tool.Upstream != nil {
				renamed.Name = tool.UpstreamName
			}
			listed, asDeclared = append(listed, &renamed), append(asDeclared, tool)
		}
	}
	for _, offer := range e.upstream.Offers {
		if same := suite.Tool(offer.Name); !declared[offer.Name] && (same == nil || same.Upstream != nil) {
			schema, _ := json.Marshal(offer.InputSchema)
			listed = append(listed, &spec.Tool{Name: offer.Name, Description: offer.Description, Input: &spec.Schema{JSON: schema}, Offer: &offer})
		}
	}
	e.gateway.NoteListed(slices.Concat(listed, asDeclared))
	return listed
}

// toolNamed returns the suite's name for a tool of the endpoint. For one that is not declared, advice holds the block that is missing.
func (e *endpoint) toolNamed(name string) (tool, advice string) {
	u, suite := e.upstream, e.gateway.Suite
	if u == nil {
		return name, ""
	}
	if i := slices.IndexFunc(suite.Tools, func(t *spec.Tool) bool { return t.Upstream == u && t.UpstreamName == name }); i >= 0 {
		return suite.Tools[i].Name, ""
	}
	tool, label, rename := name, name, ""
	if same := suite.Tool(name); same != nil && same.Upstream == nil {
		return name, ""
	} else if same != nil { // it is another server's, and no tool's name has a space
		tool, label, rename = u.Name+" "+name, u.Name+"_"+name, "  upstream_name = "+spec.Literal(name)+"\n"
	}
	if !slices.ContainsFunc(u.Offers, func(offer spec.Offer) bool { return offer.Name == name }) {
		return tool, ""
	}
	return tool, fmt.Sprintf("tool %s {\n  upstream = %q\n%s  effect   = \"write\" # or \"read\", or \"irreversible\"\n  identity = \"all\"\n  simulate {}\n}", spec.Literal(label), u.Name, rename)
}

// servers returns the upstreams whose resources or prompts the endpoint serves.
func (e *endpoint) servers(method string) []*spec.Upstream {
	return slices.DeleteFunc(e.gateway.Servers(e.as, method), func(u *spec.Upstream) bool { return e.upstream != nil && u != e.upstream })
}

// listSchemas answers the GET /tools beside a server's endpoint, from which the stdio bridge takes exact schemas.
func (e *endpoint) listSchemas(w http.ResponseWriter, _ *http.Request) {
	tools := []any{}
	for _, tool := range e.tools() {
		tools = append(tools, map[string]any{"name": tool.Name, "description": tool.Description, "input_schema": tool.Input.JSON})
	}
	door.WriteJSON(w, http.StatusOK, map[string]any{"tools": tools})
}
