package spec

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/preflight/preflight/spec/condition"
)

// An Upstream is a real system behind tools. It has one of Program, MCPURL and HTTPURL, or a Program that serves its HTTPURL.
type Upstream struct {
	Name string
	// Program is an MCP server on stdio or an HTTP server, started once for each trial.
	Program *Agent
	MCPURL  string
	HTTPURL string
	// Headers, like the URLs, may hold $(NAME) for a secret or a trial's variable.
	Headers map[string]string
	// Secrets names all that it uses, in any place.
	Secrets []string
	Form    bool // bodies are form-encoded, not JSON
	Writes  bool
	Sandbox bool
	Timeout time.Duration
	Server  Server  // what an MCP server said of itself, once it has been asked
	Offers  []Offer // and the tools that it listed
	// Configured is the entry of an mcp_config that has its name; may be nil. Its texts may then hold ${NAME}.
	Configured *MCPServer
	Source     Source
}

// UpstreamPort is the variable that tells an upstream's program where to listen.
const UpstreamPort = "PREFLIGHT_UPSTREAM_PORT"

// StartsHTTP reports whether the upstream is an HTTP server that Preflight starts.
func (u *Upstream) StartsHTTP() bool { return u.Program != nil && u.HTTPURL != "" }

// PortVariable names the variable that tells a trial's other programs the port of that server.
func (u *Upstream) PortVariable() string { return UpstreamPort + "_" + u.Name }

// A Catalog is all that an MCP upstream offers.
type Catalog struct {
	Server Server
	Tools  []Offer
}

// A Server is what an MCP upstream offers besides tools.
type Server struct {
	Instructions string `json:"instructions,omitempty"`
	Resources    bool   `json:"resources,omitempty"`
	Prompts      bool   `json:"prompts,omitempty"`
}

// An Offer is a tool as an MCP upstream lists it.
type Offer struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	InputSchema map[string]any `json:"input_schema"`
	Title       string         `json:"title,omitempty"`
	Annotations map[string]any `json:"annotations,omitempty"`
	// The hints are the upstream's word, and no more.
	ReadOnly    bool `json:"read_only,omitempty"`
	Destructive bool `json:"destructive,omitempty"`
	Idempotent  bool `json:"idempotent,omitempty"`
}

// A Hook is a setup or teardown command.
type Hook struct {
	Command []string
	Source  Source
}

// UpstreamTimeout is how long a real tool has to answer, unless its upstream says otherwise.
const UpstreamTimeout = time.Minute

func decodeUpstream(b *block) {
	b.text("description")
	u := &Upstream{
		Name: b.name(), MCPURL: b.address("mcp_url"), HTTPURL: b.address("http_url"), Headers: map[string]string{},
		Form:   b.oneOf("encoding", "encoding", []string{"json", "form"}) == "form",
		Writes: b.flag("writes", false), Sandbox: b.flag("sandbox", false),
		Timeout: b.duration("timeout", UpstreamTimeout, time.Millisecond), Source: b.source(),
	}
	u.Server, u.Offers = b.discovered[u.Name].Server, b.discovered[u.Name].Tools
	u.Secrets = slices.Concat(b.secretsIn("mcp_url", u.MCPURL), b.secretsIn("http_url", u.HTTPURL))
	for name, value := range b.env("headers") {
		if value != nil {
			u.Headers[name], u.Secrets = *value, append(u.Secrets, b.secretsIn("headers", *value)...)
		}
	}
	if command := b.command("command"); command != nil {
		u.Program = decodeProgram(b, command)
		u.Secrets = append(u.Secrets, u.Program.Secrets...)
	}
	configured := b.takeConfigured(u.Name)
	if configured != nil {
		u.Configured = configured.Configured
	}
	b.suite.Upstreams = append(b.suite.Upstreams, u)
	switch ways := slices.DeleteFunc([]string{"command", "mcp_url", "http_url"}, func(name string) bool { _, set := b.value(name); return !set }); {
	case len(ways) == 0 && configured != nil:
		u.inherit(b, configured)
	case slices.Equal(ways, []string{"command", "http_url"}):
		if !strings.Contains(u.HTTPURL, ":$("+UpstreamPort+")") {
			b.fail(b.place("http_url"), "an upstream with a command listens on a port of its own in each trial",
				`Write http_url = "http://127.0.0.1:$(%s)", and give the command that port.`, UpstreamPort)
		}
	case len(ways) != 1:
		b.fail(b.syntax.DefRange(), b.String()+" needs exactly one of command, mcp_url and http_url",
			"command starts an MCP server on stdio, mcp_url reaches one over HTTP, and http_url is a REST API, which a command beside it starts. A server in an agent's mcp_config needs none.")
	}
}

func decodeProgram(b *block, command []string) *Agent {
	return &Agent{Name: b.label, Command: command, Dir: b.text("dir"), Env: b.env("env"), PassEnv: b.texts("pass_env"), Secrets: b.someOf("secrets", "secret", b.secretNames())}
}

var reference = regexp.MustCompile(`\$\(([^()]+)\)`)

// secretsIn returns the secrets that a text names as $(NAME).
func (b *block) secretsIn(attr, text string) (secrets []string) {
	own := []string{"PREFLIGHT_TRIAL_ID", "PREFLIGHT_WORKDIR"}
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		if name := match[1]; name == UpstreamPort {
			if !b.has("command") || !b.has("http_url") {
				b.fail(b.placeOf(attr, name), "nothing would listen on "+name, "Give the upstream both the command that starts it and an http_url, or write the port that it is running on.")
			}
		} else if !slices.Contains(own, name) && b.known(b.placeOf(attr, name), "secret", name, b.secretNames()) {
			secrets = append(secrets, name)
		}
	}
	return secrets
}

func (b *block) address(name string) string {
	text := b.text(name)
	if parsed, err := url.Parse(reference.ReplaceAllString(text, "1")); text != "" && (err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
		b.fail(b.place(name), name+" is not an http or https URL", `For example: %s = "https://api.example.com".`, name)
	}
	return text
}

// decodeBackEnd reads what is real about a tool, and returns the schema that its upstream offers, if any.
func decodeBackEnd(b *block, tool *Tool) (offered map[string]any) {
	var names []string
	for _, u := range b.suite.Upstreams {
		names = append(names, u.Name)
	}
	tool.Command = b.command("command")
	if tool.Command != nil {
		tool.Sandbox = b.flag("sandbox", false)
	}
	tool.RefusedWhen = b.condition("refused_when", func() condition.Fields {
		return condition.Fields{"var": b.worldScope()["var"], "result": nil, "status": condition.Number}
	})
	decodeKeyHeader(b, tool)
	tool.UpstreamName = cmp.Or(b.text("upstream_name"), tool.Name)
	name := b.oneOf("upstream", "upstream", names)
	if name == "" {
		return nil
	}
	tool.Upstream = b.suite.Upstreams[slices.Index(names, name)]
	tool.Sandbox = tool.Upstream.Sandbox
	catalog, discovered := b.discovered[name]
	if !discovered {
		return map[string]any{"type": "object"}
	}
	names = nil
	for _, offer := range catalog.Tools {
		names = append(names, offer.Name)
		if offer.Name == tool.UpstreamName {
			tool.Description, tool.Offer = cmp.Or(tool.Description, offer.Description), &offer
			return offer.InputSchema
		}
	}
	b.known(b.place("upstream_name"), "tool of the upstream "+name, tool.UpstreamName, names)
	return map[string]any{"type": "object"}
}

var headerName = regexp.MustCompile(`^[\w.-]+$`)

// KeyHeader names the header that carries the tool's idempotency key over REST.
func (t *Tool) KeyHeader() string { return cmp.Or(t.IdempotencyHeader, "Idempotency-Key") }

func decodeKeyHeader(b *block, tool *Tool) {
	key, header := b.text("idempotency_key"), b.text("idempotency_header")
	switch {
	case !b.has("idempotency_header"):
	case key == "" || !b.has("route"):
		b.fail(b.place("idempotency_header"), "idempotency_header needs a route and an idempotency_key",
			`It names the header that carries the key over REST. Add both, as in idempotency_key = "key", or remove it.`)
	case !headerName.MatchString(header):
		b.fail(b.place("idempotency_header"), fmt.Sprintf("%q is not the name of a header", header), `For example: idempotency_header = "X-Request-Id".`)
	}
	// Only args can leave the key out, so only there does listing it say that it is a field of the request.
	tool.IdempotencyHeader, tool.KeyInArgs = header, header == "" && b.object("args")[key] != nil
}

func checkBackEnd(b *block, tool *Tool) {
	if b.has("refused_when") && !b.has("upstream") && !b.has("command") {
		b.fail(b.place("refused_when"), "refused_when needs a real tool", "It reads the answers of an upstream or a command. A simulation refuses with a reject block.")
	}
	switch u := tool.Upstream; {
	case tool.Command != nil && (u != nil || tool.Simulation != nil):
		b.fail(b.place("command"), b.String()+" has two back ends", "Keep command, or upstream and simulate.")
	case !b.has("signal") && !b.has("upstream") && !b.has("command") && !tool.InProcess && tool.Simulation == nil:
		b.fail(b.syntax.DefRange(), b.String()+" has no back end", `Add a simulate { result = "…" } block, an upstream, a command or a signal.`)
	case tool.Signal != "" && (u != nil || tool.Command != nil):
		b.fail(b.place("signal"), "a signal is not passed on to a real system", "Remove upstream or command: Preflight answers signals itself.")
	case u == nil:
	case u.HTTPURL != "" && tool.Route == nil:
		b.fail(b.place("upstream"), b.String()+" has no route", `A REST upstream needs one, such as route = "POST /v1/charges".`)
	case tool.Effect == Read && !u.Writes && tool.Route != nil && !slices.Contains([]string{"GET", "POST"}, tool.Route.Method):
		b.fail(b.place("route"), fmt.Sprintf("a %s cannot be a read", tool.Route.Method), `Make the effect "write": the upstream %q is read-only.`, u.Name)
	case !tool.Real() && tool.Simulation == nil:
		at := b.place("upstream")
		b.diags = append(b.diags, &hcl.Diagnostic{
			Severity: hcl.DiagWarning, Subject: &at, Summary: fmt.Sprintf("every call to %q will be refused", tool.Name),
			Detail: "Its upstream is read-only. Add a simulate block to stand in for the write, or set writes = true in the upstream.",
		})
	}
}

// decodeHooks reads name = [...] or any number of name { command = [...] }.
func decodeHooks(b *block, name string) (hooks []*Hook) {
	if command := b.command(name); command != nil {
		hooks = append(hooks, &Hook{command, b.sources.source(b.place(name))})
	}
	b.each(name, unlabelled, func(b *block) {
		b.require("command")
		hooks = append(hooks, &Hook{b.command("command"), b.source()})
	})
	return hooks
}
