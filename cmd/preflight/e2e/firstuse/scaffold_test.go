package firstuse_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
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

func fromOpenAPI(t *testing.T, document string) string {
	t.Helper()
	dir := testkit.Suite(t, rest)
	write(t, dir, "api", document)
	preflight(t, dir, 0, "init", "--openapi", "api")
	return dir
}

func TestARefusedInitMakesNoRequest(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it made a request") }))
	defer web.Close()
	dir := t.TempDir()
	write(t, dir, "remote", strings.Replace(read(t, "../scripts/testdata/suites/shop.yaml"), "#/components/schemas/Category", web.URL+"/category.json", 1))
	contains(t, preflight(t, dir, 2, "init", "--mcp", web.URL+"?token=abc"), "holds a credential")
	contains(t, preflight(t, dir, 2, "init", "--openapi", "remote"), "points outside the file")
	if _, err := os.Stat(filepath.Join(dir, "tools.hcl")); err == nil {
		t.Error("it wrote a file")
	}
}
