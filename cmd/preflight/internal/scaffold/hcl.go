package scaffold

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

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
		f.line("%s = %s", name, literal(plain))
	}
}

// HCL returns the formatted file.
func (d *Draft) HCL() []byte {
	var f file
	f.line("# Confirm each tool's effect, and each write's identity: the comments are guesses.")
	f.line("# \"preflight validate\" names those that are still open.")
	for _, skipped := range d.Skipped {
		f.line("# Left out: %s", skipped)
	}
	for _, name := range d.Secrets {
		f.line("\nsecret %[1]s {\nfrom_env = %[1]s\n}", quote(name))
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
	f.line("\nupstream %s {", quote(u.Name))
	f.set("command", u.Command)
	f.set("dir", u.Dir)
	f.set("pass_env", u.PassEnv)
	f.set("mcp_url", u.MCPURL)
	f.set("http_url", u.HTTPURL)
	if u.Command == nil && u.MCPURL == "" && u.HTTPURL == "" {
		f.line("# The document gives no whole address:\n# http_url = \"https://api.example.com\"")
	}
	if u.Form {
		f.set("encoding", "form")
	}
	f.set("headers", u.Headers)
	f.line("\n# It is read-only: a write needs a simulate block to stand in for it, or this.\n# writes = true\n}")
}

func (f *file) tool(t Tool) {
	f.line("\ntool %s {", quote(t.name))
	f.set("description", strings.TrimSpace(t.description))
	f.set("upstream", t.upstream)
	f.set("upstream_name", t.upstreamName)
	f.set("route", t.route)
	f.set("query", t.query)
	f.set("idempotency_key", t.key)
	f.line("\n# To confirm (%s):\n# effect = %q", t.why, t.effect)
	if t.effect != spec.Read {
		f.line("# identity = %s", literal(t.identity()))
	}
	for _, note := range t.notes {
		f.line("# %s", note)
	}
	f.line("")
	f.set("input_schema", t.schema)
	f.line("}")
}

var bareKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// literal writes a JSON value as HCL. A list of strings takes one line.
func literal(value any) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case string:
		return quote(v)
	case []any:
		var items []string
		for _, item := range v {
			items = append(items, literal(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		var fields []string
		for _, name := range slices.Sorted(maps.Keys(v)) {
			key := name
			if !bareKey.MatchString(name) || slices.Contains([]string{"for", "null", "true", "false"}, name) {
				key = quote(name)
			}
			fields = append(fields, key+" = "+literal(v[name]))
		}
		if body := strings.Join(fields, "\n"); strings.Contains(body, "\n") {
			return "{\n" + body + "\n}"
		} else if body != "" {
			return "{ " + body + " }"
		}
		return "{}"
	}
	return fmt.Sprint(value)
}

// quote writes any text as a string on one line, with no template in it.
// HCL's own escape, a doubled sign, is ambiguous after another such sign.
func quote(text string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n':
			out.WriteString(`\n`)
		case r > 0xFFFF && !unicode.IsPrint(r):
			fmt.Fprintf(&out, `\U%08x`, r)
		case !unicode.IsPrint(r), (r == '$' || r == '%') && strings.HasPrefix(strings.TrimLeft(text[i:min(len(text), i+3)], "$%"), "{"):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}
