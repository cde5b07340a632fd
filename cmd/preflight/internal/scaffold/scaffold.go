// Package scaffold drafts tool blocks from an MCP server's list, an OpenAPI document or a model's tool definitions.
//
// It never decides an effect or an identity: both are suggested in comments.
package scaffold

import (
	"regexp"
	"strings"

	"github.com/preflight/preflight/spec"
)

// A Draft is a file of tools that is yet to be written.
type Draft struct {
	Secrets   []string // each is taken from the variable of its name
	Upstreams []Upstream
	Tools     []Tool
	// MCPConfig is the file that says how to reach the upstreams, if their blocks do not.
	MCPConfig string
	// Skipped says what was left out, and why.
	Skipped []string
}

// An Upstream is an upstream block. With no way to reach it, its http_url is left open.
type Upstream struct {
	Name, Dir, MCPURL, HTTPURL string
	Command, PassEnv           []string
	Headers                    map[string]string
	Form                       bool

	inConfig bool // the draft's MCPConfig says how to reach it
	encodes  bool // a tool with a body has settled Form
}

// A Tool is a tool block.
type Tool struct {
	name, description, upstream, upstreamName, route, key string
	query                                                 []any

	queryNames map[string]string

	schema map[string]any
	effect spec.Effect // a guess
	why    string      // what the guess rests on
	notes  []string
}

// FromMCP drafts the tools that a server offers.
func FromMCP(u Upstream, offers []spec.Offer) *Draft {
	d := &Draft{Upstreams: []Upstream{u}}
	names := ToolNames{}
	for _, offer := range offers {
		names.Reserve(offer.Name)
	}
	for _, offer := range offers {
		tool := Tool{
			name: names.Claim(offer.Name), description: offer.Description, upstream: u.Name, schema: offer.InputSchema,
			effect: spec.Write, why: "the server does not call it read-only",
		}
		if tool.name != offer.Name {
			tool.upstreamName = offer.Name
		}
		if offer.ReadOnly {
			tool.effect, tool.why = spec.Read, "the server calls it read-only"
		} else if offer.Destructive {
			tool.effect, tool.why = spec.Irreversible, "the server calls it destructive"
		}
		if offer.Idempotent && !offer.ReadOnly {
			tool.notes = []string{"The server calls it idempotent. If so, idempotent = true can replace the identity."}
		}
		d.Tools = append(d.Tools, tool)
	}
	return d
}

// identity guesses the required arguments that are ids, or else all that are required.
func (t Tool) identity() any {
	var required, ids []any
	for _, item := range listIn(t.schema["required"]) {
		name, _ := item.(string)
		if name == t.key || objectIn(t.schema["properties"])[name] == nil {
			continue
		}
		if required = append(required, name); IDLike.MatchString(name) || strings.Contains(t.route, "{"+name+"}") {
			ids = append(ids, name)
		}
	}
	if ids != nil {
		return ids
	} else if required != nil {
		return required
	}
	return "all"
}

// IDLike matches the name of an argument that says which record is meant.
var IDLike = regexp.MustCompile(`(^|[_-])(id|path)$|[a-z](Id|ID)$`)

func objectIn(value any) map[string]any {
	object, _ := value.(map[string]any)
	return object
}

func listIn(value any) []any {
	list, _ := value.([]any)
	return list
}
