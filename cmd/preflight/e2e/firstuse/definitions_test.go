package firstuse_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/spec"
)

func TestToolDefinitions(t *testing.T) {
	const schema = `{"type": "object", "required": ["order_id"], "properties": {"order_id": {"type": "string", "pattern": "^(?!x)"}}}`
	const refund, get = `"name": "refund", "parameters": ` + schema, `"name": "get_time"`
	for name, text := range map[string]string{
		"chat":      `[{"type": "function", "function": {` + refund + `}}, {"type": "function", "function": {` + get + `}}]`,
		"responses": `{"model": "m", "tools": [{"type": "function", ` + refund + `}, {"type": "web_search"}, {"type": "function", "parameters": null, ` + get + `}]}`,
		"functions": "\uFEFF" + `{"functions": [{` + refund + `}, {"parameters": {}, ` + get + `}]}`,
		"anthropic": `[{"name": "refund", "input_schema": ` + schema + `}, {"type": "bash_20250124", "name": "bash"}, {"input_schema": {"type": "object"}, ` + get + `}]`,
	} {
		t.Run(name, func(t *testing.T) {
			dir := testkit.Suite(t, rest)
			write(t, dir, "tools.json", text)
			contains(t, preflight(t, dir, 0, "init", "--tools", "tools.json"), "Wrote 2 tools")
			suite := confirm(t, dir)
			refund := suite.Tool("refund")
			if refund.Effect != spec.Write || !slices.Equal(refund.Identity, []string{"order_id"}) || suite.Tool("get_time").Effect != spec.Read {
				t.Errorf("got %+v", suite.Tools)
			}
			accepts(t, refund, `{"order_id": "o"}`, `{}`)
		})
	}
}

func TestToolDefinitionsThatAreRefused(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string]string{
		"tools = [": "in: it is not JSON", `{"a": 1}`: "no tool definitions", `{"openapi": "3.1.0"}`: "--openapi",
		"[1]": "definition 1: it has no name", `[{"name": "a", "parameters": []}]`: "not a JSON Schema",
	} {
		write(t, dir, "in", text)
		contains(t, preflight(t, dir, 2, "init", "--tools", "in"), want)
	}
}

func TestToolNamesSuitModelVendors(t *testing.T) {
	long := strings.Repeat("a", 64)
	var paths []string
	for i, id := range []string{"repos.get", "repos_get", long + "x", long + "y", "注文"} {
		paths = append(paths, fmt.Sprintf(`"/%d": {"get": {"operationId": %q}}`, i, id))
	}
	dir, _ := fromOpenAPI(t, `{"openapi": "3.1.0", "paths": {`+strings.Join(paths, ",")+`}}`)
	suite := confirm(t, dir)
	for i, name := range []string{"repos_get_2", "repos_get", long, long[:62] + "_2", "tool"} {
		if tool := suite.Tool(name); tool == nil || tool.Route.Path != fmt.Sprint("/", i) {
			t.Errorf("%s is %+v", name, tool)
		}
	}
}

func TestPathAndBodyShareAName(t *testing.T) {
	dir, _ := fromOpenAPI(t, `{"openapi": "3.1.0", "paths": {"/users/{id}": {"put": {"operationId": "rename",
		"parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}],
		"requestBody": {"content": {"application/json": {"schema": {"properties": {"id": {"type": "string"}}}}}}}}}}`)
	rename := confirm(t, dir).Tool("rename")
	if rename.Route.Path != "/users/{path_id}" || !slices.Equal(rename.Identity, []string{"path_id"}) {
		t.Errorf("got %+v", rename)
	}
	accepts(t, rename, `{"path_id": 1, "id": "new"}`, `{"id": "new"}`)
}
