package firstuse_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestDoctorOnlyReads(t *testing.T) {
	u := newUser(t)
	const key = "right-key-0123"
	var mu sync.Mutex
	var asked []string
	note := func(what string) { mu.Lock(); defer mu.Unlock(); asked = append(asked, what) }
	tools := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	tools.AddTool(&mcp.Tool{Name: "look", InputSchema: map[string]any{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		note("a tool")
		return &mcp.CallToolResult{}, nil
	})
	overMCP := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/slack/auth.test":
			fmt.Fprint(w, `{"ok": false, "error": "invalid_auth"}`)
		case r.Header.Get("Authorization") != "Bearer "+key && r.Header.Get("X-Api-Key") != key:
			http.Error(w, "bad key "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		case r.URL.Path == "/mcp":
			overMCP.ServeHTTP(w, r)
		default:
			note(r.Method + " " + r.URL.Path)
		}
	}))
	defer server.Close()
	suite := strings.ReplaceAll(`
secret "KEY" { from_env = "DOCTOR_KEY" }
agent "a" { url = "URL/agent" }
upstream "rest" {
  http_url = "URL/api"
  headers  = { Authorization = "Bearer $(KEY)" }
}
upstream "shop" {
  mcp_url = "URL/mcp"
  headers = { Authorization = "Bearer $(KEY)" }
}
model {
  openai_url       = "URL/openai/v1"
  openai_secret    = "KEY"
  anthropic_url    = "URL/anthropic"
  anthropic_secret = "KEY"
}
slack { channel = "C0123456789" }
tool "look" {
  effect   = "read"
  upstream = "shop"
}
`, "URL", server.URL) + scenario("s", "hello", "")
	u.write("suite.hcl", suite)

	right := u.with("DOCTOR_KEY=" + key)
	said := right.run(0, "doctor")
	u.sees(said, "the agent a is listening", "rest can be reached", "shop answers over MCP", "accepts the secret KEY", "Slack is not checked", "0 problems")
	mu.Lock()
	if got := strings.Join(asked, ", "); got != "HEAD /api, GET /openai/v1/models, GET /anthropic/v1/models" {
		t.Error("doctor asked for", got)
	}
	mu.Unlock()

	said = u.with("DOCTOR_KEY=wrong-key-0123", "SLACK_BOT_TOKEN=xoxb-wrong-token", "SLACK_API_URL="+server.URL+"/slack/").run(1, "doctor")
	u.sees(said, "rest answers 401", "shop does not answer", "answers 401 to the secret KEY", "problem  Slack: ", "5 problems")
	u.doesNotSee(said, "wrong-key", "wrong-token")
	u.sees(u.run(1, "doctor"), "not checked until", "1 problem,")

	u.write("suite.hcl", strings.Replace(suite, `tool "look"`, `tool "lock"`, 1))
	u.sees(right.run(1, "doctor"), "lock", "1 problem,")
	server.Close()
	u.sees(right.run(1, "doctor"), "is not listening", "rest cannot be reached", "5 problems")
}
