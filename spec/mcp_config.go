package spec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// An MCPConfig is the file in which an agent looks up its MCP servers.
type MCPConfig struct {
	Path    string // absolute
	Servers []*MCPServer

	section  string         // the key that holds the servers; empty if they are at the top
	settings map[string]any // the keys beside it
}

// An MCPServer is one entry of an [MCPConfig].
type MCPServer struct {
	// Upstream is the entry's key, made fit to name a block.
	Upstream string
	key      string
	entry    mcpEntry
	options  map[string]any // those of clientOptions that it has
}

type mcpEntry struct {
	Type, Transport, Command, Cwd, URL, ServerURL, HTTPURL string
	Args                                                   []string
	Env, Headers                                           map[string]any
	Disabled                                               bool
}

// clientOptions are all that a copy keeps of an entry: any other key could hold a credential.
var clientOptions = strings.Fields("type transport description timeout trust tools autoApprove alwaysAllow disabledTools includeTools excludeTools")

var unfitForName = regexp.MustCompile(`[^\pL\pN_.-]+|^[.-]`)

// ReadMCPConfig reads a file that no suite names yet.
func ReadMCPConfig(path string) (*MCPConfig, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return parseMCPConfig(path, text)
}

func parseMCPConfig(path, text string) (*MCPConfig, error) {
	const example = `write {"mcpServers": {"NAME": {"command": "…"}}}`
	var servers map[string]any
	if err := jsonvalue.Unmarshal([]byte(text), &servers); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("%s is not JSON at line %d; look for a comment or a stray comma", path, 1+strings.Count(text[:min(len(text), int(syntax.Offset))], "\n"))
		}
		return nil, fmt.Errorf("%s is not one whole JSON object; %s", path, example)
	}
	config := &MCPConfig{Path: path}
	for _, section := range []string{"mcpServers", "servers"} {
		if inner, ok := servers[section].(map[string]any); ok {
			delete(servers, section)
			config.section, config.settings, servers = section, servers, inner
			break
		}
	}
	for _, key := range sortedKeys(servers) {
		server := &MCPServer{Upstream: cmp.Or(unfitForName.ReplaceAllString(key, "_"), "_"), key: key}
		switch err := json.Unmarshal([]byte(jsonText(servers[key])), &server.entry); {
		case err != nil:
			return nil, fmt.Errorf("%s: the server %q is malformed; it is an object, whose command and url are text, args a list of texts, and env and headers objects", path, key)
		case server.entry.Disabled:
			continue
		case server.entry.Command == "" && server.entry.address() == "":
			return nil, fmt.Errorf("%s: the server %q has neither a command nor a url; add one", path, key)
		case cmp.Or(server.entry.Type, server.entry.Transport) == "sse":
			return nil, fmt.Errorf("%s: the server %q uses the old SSE transport; give its streamable HTTP url, or a command", path, key)
		}
		server.options, _ = servers[key].(map[string]any)
		maps.DeleteFunc(server.options, func(name string, _ any) bool { return !slices.Contains(clientOptions, name) })
		config.Servers = append(config.Servers, server)
	}
	if len(config.Servers) == 0 {
		return nil, fmt.Errorf("%s has no server; %s", path, example)
	}
	return config, nil
}

func (e mcpEntry) address() string { return cmp.Or(e.URL, e.ServerURL, e.HTTPURL) }

// Copy returns the file with each server at another address. One that was a
// program still is, for clients that know nothing else: preflight's own bridge to that address.
func (c *MCPConfig) Copy(preflight string, address func(upstream string) string) []byte {
	whole := map[string]any{}
	for _, server := range c.Servers {
		entry, url, was := maps.Clone(server.options), address(server.Upstream), server.entry
		if was.Command != "" {
			entry["command"], entry["args"], entry["env"] = preflight, []string{"mcp", url}, map[string]any{}
		}
		switch {
		case was.ServerURL != "":
			entry["serverUrl"] = url
		case was.HTTPURL != "":
			entry["httpUrl"] = url
		case was.Command == "" || was.Transport == "": // clients that read transport refuse a key of another one
			entry["url"] = url
		}
		whole[server.key] = entry
	}
	if c.section != "" {
		whole = map[string]any{c.section: whole}
		maps.Copy(whole, c.settings)
	}
	text, _ := json.MarshalIndent(whole, "", "  ")
	return append(text, '\n')
}

// NewUpstream returns the server as a read-only upstream, for an agent that runs in dir.
func (s *MCPServer) NewUpstream(dir string) *Upstream {
	u := &Upstream{Name: s.Upstream, Headers: map[string]string{}, Timeout: UpstreamTimeout, Configured: s}
	if s.entry.Command == "" {
		u.MCPURL, u.Headers = s.entry.address(), asTexts(s.entry.Headers)
		return u
	}
	inDir := strings.NewReplacer("${workspaceFolder}", dir).Replace
	u.Program = &Agent{Name: u.Name, Dir: inDir(s.entry.Cwd), Env: Env{}}
	if !filepath.IsAbs(u.Program.Dir) && !strings.HasPrefix(u.Program.Dir, "${") {
		u.Program.Dir = filepath.Join(dir, u.Program.Dir)
	}
	for _, word := range append([]string{s.entry.Command}, s.entry.Args...) {
		u.Program.Command = append(u.Program.Command, inDir(word))
	}
	for name, value := range asTexts(s.entry.Env) {
		u.Program.Env[name] = new(inDir(value))
	}
	for _, value := range s.values() {
		for _, match := range configReference.FindAllStringSubmatch(value.text, -1) {
			u.Program.PassEnv = append(u.Program.PassEnv, match[1])
		}
	}
	u.Program.PassEnv = slices.DeleteFunc(u.Program.PassEnv, func(name string) bool { return name == "workspaceFolder" || name == "HOME" })
	return u
}

func asTexts(values map[string]any) map[string]string {
	texts := map[string]string{}
	for name, value := range values {
		if text, ok := value.(string); ok {
			texts[name] = text
		} else if value != nil {
			texts[name] = jsonText(value)
		}
	}
	return texts
}

// decodeMCPConfig reads an agent's mcp_config, and adds its servers to the suite's upstreams.
func decodeMCPConfig(b *block, agent *Agent) {
	path, at := b.text("mcp_config"), b.place("mcp_config")
	if path == "" {
		return
	}
	if !b.has("command") {
		b.fail(at, "mcp_config needs a command", "Only an agent that Preflight starts can be given the copy. Move it to that agent, or use $(PREFLIGHT_MCP_URL).")
		return
	}
	dir := agent.Dir
	if strings.Contains(dir, "$(PREFLIGHT_") {
		dir = "" // that folder is a trial's, and there is none yet
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	text, err := b.readData(path)
	if err == nil {
		agent.MCPConfig, err = parseMCPConfig(b.inSuite(path), text)
	}
	if err != nil {
		b.fail(at, "cannot read mcp_config", "%s. Its path is from the agent's dir.", err)
		return
	}
	// A run's folder keeps the suite's files, and needs only the servers' names from this one.
	bare := MCPConfig{Servers: agent.MCPConfig.Servers, section: agent.MCPConfig.section}
	b.suite.Files[b.fromSuite(agent.MCPConfig.Path)] = string(bare.Copy("preflight", func(name string) string { return "http://preflight.invalid/" + name }))
	for _, server := range agent.MCPConfig.Servers {
		addServer(b, server, b.inSuite(dir))
	}
}

func addServer(b *block, server *MCPServer, dir string) {
	at := b.place("mcp_config")
	if i := b.upstreamIndex(server.Upstream); i >= 0 {
		if !reflect.DeepEqual(b.suite.Upstreams[i].Configured.entry, server.entry) {
			b.fail(at, fmt.Sprintf("two different servers are named %q", server.Upstream), "Each server becomes an upstream of its name. Rename one in its file.")
		}
		return
	}
	u := server.NewUpstream(dir)
	u.Source, u.Server, u.Offers = b.sources.source(at), b.discovered[u.Name].Server, b.discovered[u.Name].Tools
	b.suite.Upstreams = append(b.suite.Upstreams, u)
	var secrets []*Secret
	secrets, u.Secrets = server.Secrets()
	for _, secret := range secrets {
		if !slices.ContainsFunc(b.suite.Secrets, func(s *Secret) bool { return s.Name == secret.Name || s.Value != "" && s.Value == secret.Value }) {
			secret.Source = u.Source
			b.suite.Secrets = append(b.suite.Secrets, secret)
		}
	}
}

func (l *loader) upstreamIndex(name string) int {
	return slices.IndexFunc(l.suite.Upstreams, func(u *Upstream) bool { return u.Name == name })
}

// takeConfigured removes and returns the upstream that an mcp_config made under that name, or nil.
func (l *loader) takeConfigured(name string) *Upstream {
	i := l.upstreamIndex(name)
	if i < 0 {
		return nil
	}
	u := l.suite.Upstreams[i]
	l.suite.Upstreams = slices.Delete(l.suite.Upstreams, i, i+1)
	return u
}

// inherit reaches the server as its mcp_config does, with whatever the block adds.
func (u *Upstream) inherit(b *block, configured *Upstream) {
	u.MCPURL, u.Program, u.Secrets = configured.MCPURL, configured.Program, append(u.Secrets, configured.Secrets...)
	maps.Copy(configured.Headers, u.Headers)
	u.Headers = configured.Headers
	if u.Program == nil {
		return
	}
	own := decodeProgram(b, nil)
	u.Program.Dir, u.Program.PassEnv, u.Program.Secrets = cmp.Or(own.Dir, u.Program.Dir), append(u.Program.PassEnv, own.PassEnv...), own.Secrets
	maps.Copy(u.Program.Env, own.Env)
	u.Secrets = append(u.Secrets, own.Secrets...)
}
