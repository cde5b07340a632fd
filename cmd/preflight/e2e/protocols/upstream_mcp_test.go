package protocols_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func counting(t *testing.T, way, rest string) string {
	return testkit.Suite(t, `
agent "a" { command = ["puppet"] }
upstream "counter" {
  `+way+`
  writes = true
}
tool "add" {
  effect   = "write"
  upstream = "counter"
  identity = "all"
}
`+rest)
}

func TestMCPSchemasAreDiscoveredAndCallsForwarded(t *testing.T) {
	t.Parallel()
	server := counter()
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer remote.Close()
	const steps, lost = `tools;call add {"n":"x"};call add {"n":2};call add {"n":3}`, "fault \"timeout\" {\ntool = \"add\"\nafter_commit = true\n}\n"
	expect := "effects = { add = 2 }\n" + printed("Add to the total.") + printed("invalid_arguments") + printed(`{"n":5}`)
	testkit.Start(t, counting(t, fmt.Sprintf("mcp_url = %q", remote.URL), puppetScenario(steps, lost, expect)), nil).Wait(0)

	// Each trial counts from nothing, so each had a server of its own.
	cassettes, three := t.TempDir(), puppetScenario(steps, lost+"trials = 3", expect)
	testkit.Start(t, counting(t, self("mcp-server"), three), nil, "--record", cassettes).Wait(0)
	testkit.Start(t, counting(t, `command = ["gone"]`, three), nil, "--replay", cassettes).Wait(0)

	typo := "policy \"p\" {\ntools = [\"add\"]\naction = \"deny\"\ncondition = \"args.m > 1\"\n}\n" + puppetScenario(steps, "", "")
	for suite, says := range map[string]string{counting(t, self("mcp-server"), typo): `unknown field "m"`, counting(t, `command = ["gone"]`, three): "does not answer as an MCP server"} {
		if run := testkit.Start(t, suite, nil).Wait(2); !strings.Contains(run.Stderr, says) {
			t.Error(run.Stderr)
		}
	}
}

func TestAnMCPServerThatDiesLeavesTheWriteUnknown(t *testing.T) {
	t.Parallel()
	calls := testkit.Start(t, counting(t, self("mcp-server"), puppetScenario(`call add {"n":-1};call add {"n":13};call add {"n":1}`, "", "")), nil).Wait(1).Trials()[0].Calls
	if calls[0].Uncertain || calls[0].Message != "only more" || !calls[1].Uncertain || !calls[2].Committed {
		t.Errorf("got %+v", calls)
	}
}
