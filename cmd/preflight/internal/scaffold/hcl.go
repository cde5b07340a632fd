package scaffold

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/preflight/preflight/spec"
)

type file struct{ bytes.Buffer }

func (f *file) line(format string, args ...any) { fmt.Fprintf(f, format+"\n", args...) }

// set writes an attribute, unless it is empty.
func (f *file) set(name string, value any) {
	var plain any
	data, _ := json.Marshal(value)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if _ = decoder.Decode(&plain); plain != nil && plain != "" && string(data) != "{}" && string(data) != "[]" {
		f.line("%s = %s", name, spec.Literal(plain))
	}
}

// HCL returns the formatted file.
func (d *Draft) HCL() []byte {
	var f file
	f.line("# Confirm each tool's effect, and each write's identity: the comments are guesses.")
	f.line("# \"preflight validate\" names those that are still open.")
	if d.MCPConfig != "" {
		f.line("# The upstreams are the servers of the agent's mcp_config = %s.", spec.Literal(d.MCPConfig))
	}
	for _, skipped := range d.Skipped {
		f.line("# Left out: %s", skipped)
	}
	for _, name := range d.Secrets {
		f.line("\nsecret %[1]s {\nfrom_env = %[1]s\n}", spec.Literal(name))
	}
	for _, u := range d.Upstreams {
		f.upstream(u)
	}
	for _, tool := range d.Tools {
		f.tool(tool)
	}
	return hclwrite.Format(f.Bytes())
}

func (f *file) upstream(u Upstream) {
	f.line("\nupstream %s {", spec.Literal(u.Name))
	f.set("command", u.Command)
	f.set("dir", u.Dir)
	f.set("pass_env", u.PassEnv)
	f.set("mcp_url", u.MCPURL)
	f.set("http_url", u.HTTPURL)
	if u.Command == nil && u.MCPURL == "" && u.HTTPURL == "" && !u.inConfig {
		f.line("# The document gives no whole address:\n# http_url = \"https://api.example.com\"")
	}
	if u.Form {
		f.set("encoding", "form")
	}
	f.set("headers", u.Headers)
	f.line("\n# It is read-only: a write needs a simulate block to stand in for it, or this.\n# writes = true\n}")
}

func (f *file) tool(t Tool) {
	f.line("\ntool %s {", spec.Literal(t.name))
	f.set("description", strings.TrimSpace(t.description))
	f.set("upstream", t.upstream)
	f.set("upstream_name", t.upstreamName)
	f.set("route", t.route)
	f.set("query", t.query)
	f.set("query_names", t.queryNames)
	f.set("idempotency_key", t.key)
	f.line("\n# To confirm (%s):\n# effect = %q", t.why, t.effect)
	if t.effect != spec.Read {
		f.line("# identity = %s", spec.Literal(t.identity()))
	}
	for _, note := range t.notes {
		f.line("# %s", note)
	}
	f.line("")
	f.set("input_schema", t.schema)
	if t.upstream == "" {
		f.line("\n# It answers {\"ok\": true} until you give it a result.\nsimulate {}")
	}
	f.line("}")
}
