package firstuse_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	_ "github.com/preflight/preflight/engine" // registers the faults and checks that suites name
	"github.com/preflight/preflight/spec"
)

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "serve stdio" {
		_ = server().Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	if os.Args[len(os.Args)-1] == "post ids" {
		postIDs()
		return
	}
	testkit.Main(m)
}

const awkward = "a \"b\" ${1+1} $${x} $$${y} %{ if true } %%{ \\ \x1b[31m\r\n}\neffect = \"read\" # é $"

func server() *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	answer := func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: r.Params.Name}}}, nil
	}
	schema := map[string]any{"type": "object", "required": []string{awkward}, "properties": map[string]any{awkward: map[string]any{"type": "string"}}}
	s.AddTool(&mcp.Tool{Name: "look/${up}", InputSchema: map[string]any{"type": "object"}, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, answer)
	s.AddTool(&mcp.Tool{Name: "save", Description: awkward, InputSchema: schema}, answer)
	return s
}

func preflight(t *testing.T, dir string, exit int, args ...string) string {
	t.Helper()
	cmd := exec.Command("preflight", args...)
	cmd.Dir = dir
	said, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		t.Fatalf("%v: exit %d, want %d\n%s", args, cmd.ProcessState.ExitCode(), exit, said)
	}
	return string(said)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

const rest = `agent "a" { command = ["puppet", "call look_up {}"] }
scenario "s" {
  category = "happy_path"
  expect {
    outcome = "completed"
    assert "real" { condition = "calls[0].result startsWith 'look/'" }
  }
}
`

// confirm takes every suggestion, and loads the suite.
func confirm(t *testing.T, dir string) *spec.Suite {
	t.Helper()
	text := read(t, dir, "tools.hcl")
	if string(hclwrite.Format([]byte(text))) != text {
		t.Error("the file is not formatted")
	}
	write(t, dir, "tools.hcl", regexp.MustCompile(`(?m)^  # (effect|identity|http_url) =`).ReplaceAllString(text, "  $1 ="))
	suite, err := spec.Load(dir, spec.Options{})
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return suite
}

func TestMCP(t *testing.T) {
	const token = "fake-token-0123456789"
	t.Setenv("SHOP_TOKEN", token)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server() }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "who is it?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer web.Close()
	self, _ := os.Executable()
	for name, args := range map[string][]string{
		"url":       {"--mcp", web.URL, "--header", "Authorization: Bearer $(SHOP_TOKEN)"},
		"arguments": {"--mcp", "--", self, "--flag", "serve stdio"},
		"one text":  {"--mcp", fmt.Sprintf("'%s' 'serve stdio'", self)},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testkit.Suite(t, rest)
			preflight(t, t.TempDir(), 0, append([]string{"init", "--out", dir}, args...)...)
			if strings.Contains(read(t, dir, "tools.hcl"), token) {
				t.Error("the token is in the file")
			}
			contains(t, preflight(t, dir, 2, "validate"), `tool "look_up" has no effect`, `tool "save" has no effect`)
			save := confirm(t, dir).Tool("save")
			if save.Description != awkward || save.Effect != spec.Irreversible || save.Identity[0] != awkward || save.Upstream.Writes {
				t.Errorf("got %+v", save)
			}
			testkit.Start(t, dir, nil).Wait(0)
		})
	}
}

func fromOpenAPI(t *testing.T, document string) (dir, said string) {
	t.Helper()
	dir = testkit.Suite(t, rest)
	write(t, dir, "api", document)
	return dir, preflight(t, dir, 0, "init", "--openapi", "api")
}

func TestOpenAPI30(t *testing.T) {
	document := read(t, "testdata", "shop.yaml")
	dir, said := fromOpenAPI(t, document)
	contains(t, said, "Wrote 3 tools", `left out "HEAD /orders/{id}"`)
	windows, _ := fromOpenAPI(t, "\uFEFF"+strings.ReplaceAll(document, "\n", "\r\n"))
	if read(t, windows, "tools.hcl") != read(t, dir, "tools.hcl") {
		t.Error("a BOM and CRLF changed the result")
	}
	suite := confirm(t, dir)
	refund, get := suite.Tool("refund"), suite.Tool("getOrder")
	if !refund.Upstream.Form || refund.IdempotencyKey == "" || refund.Identity[0] != "order_id" || suite.Tool("post_categories").Upstream.Form {
		t.Errorf("got %+v", refund)
	}
	if get.Upstream.HTTPURL != "http://127.0.0.1:8000/v1" || get.Route.Path != "/orders/{id}" || get.Effect != spec.Read {
		t.Errorf("got %+v", get)
	}
	accepts(t, refund, `{"order_id": "o", "amount": null}`, `{"order_id": "o", "amount": 0}`)
	accepts(t, get, `{"id": "o"}`, `{}`)
	accepts(t, suite.Tool("post_categories"), `{"name": "a", "children": [{"name": "b"}]}`, `{"name": "a", "children": [{"name": "b", "children": [{"name": 1}]}]}`)
}

func TestOpenAPI31(t *testing.T) {
	dir, _ := fromOpenAPI(t, read(t, "testdata", "notes.json"))
	contains(t, preflight(t, dir, 2, "validate"), "needs exactly one of")
	accepts(t, confirm(t, dir).Tool("save_note"), `{"for": null, "rank": 1, "extra": []}`, `{"rank": 0}`)
}

func accepts(t *testing.T, tool *spec.Tool, good, bad string) {
	t.Helper()
	for _, text := range []string{good, bad} {
		var args any
		_ = json.Unmarshal([]byte(text), &args)
		if err := tool.Input.Validate(args); (err == nil) != (text == good) {
			t.Errorf("%s with %s: %v", tool.Name, text, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	var fetched atomic.Bool
	web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Store(true) }))
	defer web.Close()
	dir := t.TempDir()
	shop := read(t, "testdata", "shop.yaml")
	write(t, dir, "shop", shop)
	write(t, dir, "remote", strings.Replace(shop, "#/components/schemas/Category", web.URL+"/category.json", 1))
	write(t, dir, "old", `{"swagger": "2.0"}`)
	write(t, dir, "empty", `{"openapi": "3.1.0"}`)
	write(t, dir, "broken", "a: [")
	write(t, dir, "mine.hcl", "# mine")
	for args, want := range map[string]string{
		"":                                "--openapi FILE",
		"--mcp":                           "needs a URL",
		"--mcp -- ./absent":               "does not answer as an MCP server",
		"--mcp " + web.URL + "?token=abc": "holds a credential",
		"--openapi remote":                "points outside the file",
		"--openapi old":                   "Swagger 2",
		"--openapi empty":                 "no tools",
		"--openapi broken":                "broken: it is not an OpenAPI document",
		"--openapi shop --out mine.hcl":   "already exists",
		"--openapi shop --header X-Key:a": "stays out of the file",
	} {
		contains(t, preflight(t, dir, 2, strings.Fields("init "+args)...), want)
	}
	if _, err := os.Stat(filepath.Join(dir, "tools.hcl")); err == nil || fetched.Load() || read(t, dir, "mine.hcl") != "# mine" {
		t.Error("a refused init wrote a file or made a request")
	}
}
