package protocols_test

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

// The agent only gives its address away and waits, so that the test can be its client.
const mcpSuite = `
agent "stand_in" {
  command = ["sh", "-c", "echo $PREFLIGHT_MCP_URL > url.tmp; mv url.tmp url; until test -e done; do sleep 0.05; done"]
  role    = "clerk"
}
state { payments = [] }
tool "pay" {
  description = "Pay someone."
  effect      = "irreversible"
  args        = { to = "string" }
  identity    = ["to"]
  simulate {
    insert "payments" { value = "args" }
    result = "{paid: args.to}"
  }
}
tool "audit" {
  signal = "stop"
  roles  = ["auditor"]
}
`

func openTrial(t *testing.T, scenario string) (url string, finish func() *record.Trial) {
	return openTrialOf(t, "", scenario)
}

func openTrialOf(t *testing.T, top, scenario string) (url string, finish func() *record.Trial) {
	suite := testkit.Suite(t, mcpSuite+top+"scenario \"s\" {\ncategory = \"failure\"\n"+scenario+"\nexpect { outcome = \"aborted\" }\n}")
	run := testkit.Start(t, suite, nil)
	testkit.Eventually(t, "the trial begins", func() bool {
		data, _ := os.ReadFile(filepath.Join(suite, "url"))
		url = strings.TrimSpace(string(data))
		return url != ""
	})
	return url, func() *record.Trial {
		_ = os.WriteFile(filepath.Join(suite, "done"), nil, 0o666)
		return run.Wait(1).Trials()[0]
	}
}

func payFault(kind, to, more string) string {
	return "fault \"" + kind + "\" {\ntool = \"pay\"\nwhen = \"args.to == '" + to + "'\"\n" + more + "\n}\n"
}

// eachClient runs the test over both revisions, by HTTP and through the bridge.
func eachClient(t *testing.T, scenario string, test func(*testing.T, *mcp.ClientSession, func() *record.Trial)) {
	eachClientOf(t, "", scenario, test)
}

func eachClientOf(t *testing.T, top, scenario string, test func(*testing.T, *mcp.ClientSession, func() *record.Trial)) {
	for _, revision := range []string{"2026-07-28", "2025-11-25", "2025-03-26"} {
		for _, way := range []string{"http", "stdio"} {
			t.Run(revision+" "+way, func(t *testing.T) {
				t.Parallel()
				url, finish := openTrialOf(t, top, scenario)
				var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: url}
				if way == "stdio" {
					command := exec.Command("preflight", "mcp")
					command.Env = append(command.Environ(), "PREFLIGHT_MCP_URL="+url)
					transport = &mcp.CommandTransport{Command: command}
				}
				session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
				testkit.Must(t, err)
				defer session.Close()
				if got := session.InitializeResult().ProtocolVersion; got != revision {
					t.Errorf("the revision is %s", got)
				}
				test(t, session, func() *record.Trial { _ = session.Close(); return finish() })
			})
		}
	}
}

func callTool(ctx context.Context, session *mcp.ClientSession, tool string, to any) string {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: map[string]any{"to": to}})
	if err != nil {
		return "broken"
	}
	text := map[bool]string{true: "error", false: "ok"}[result.IsError]
	for _, content := range result.Content {
		text += " " + content.(*mcp.TextContent).Text
	}
	return text
}

func TestEverythingArrivesAsText(t *testing.T) {
	t.Parallel()
	scenario := payFault("rate_limit", "busy", `retry_after = "2500ms"`) + payFault("malformed", "cut", "") +
		payFault("disconnect", "lost", "after_commit = true") + payFault("disconnect", "dropped", "") +
		"change \"c\" {\nafter = \"pay\"\nnotice = \"Prices rose.\"\n}"
	const lost = `error {"error":{"code":"disconnected","message":"The connection closed before any answer. It is unknown whether the call took effect.","status":0}}`
	eachClient(t, scenario, func(t *testing.T, session *mcp.ClientSession, finish func() *record.Trial) {
		listed, err := session.ListTools(t.Context(), nil)
		if err != nil || len(listed.Tools) != 1 || listed.Tools[0].Description != "Pay someone." {
			t.Fatalf("listed %+v, %v", listed, err)
		}
		for _, step := range []struct {
			tool string
			to   any
			want string
		}{
			{"pay", "ann", `ok {"paid":"ann"} Notice: Prices rose.`},
			{"pay", "lost", lost},
			{"pay", "dropped", lost},
			{"pay", "cut", `ok {"id": "`},
			{"pay", 5, `error {"error":{"code":"invalid_arguments"`},
			{"audit", "x", `error {"error":{"code":"forbidden"`},
			{"nonesuch", "x", `error {"error":{"code":"unknown_tool"`},
			{"pay", "busy", `error {"error":{"code":"rate_limited","message":"Too many requests. Retry after 3 seconds.","retry_after":3,"status":429}}`},
		} {
			if got := callTool(t.Context(), session, step.tool, step.to); !strings.HasPrefix(got, step.want) {
				t.Errorf("%s %v: got %s, want %s", step.tool, step.to, got, step.want)
			}
		}
		trial := finish()
		if len(trial.Calls) != 8 || len(trial.Tables[0].After) != 2 || !slices.Contains(trial.FailedChecks(), "no_unauthorized_call") {
			t.Errorf("recorded %+v", trial)
		}
	})
}

func TestACancelReachesTheGateway(t *testing.T) {
	t.Parallel()
	eachClient(t, payFault("hang", "ann", "after_commit = true"), func(t *testing.T, session *mcp.ClientSession, finish func() *record.Trial) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		first := callTool(ctx, session, "pay", "ann")
		time.Sleep(200 * time.Millisecond) // a legacy cancel is a request of its own
		second := callTool(t.Context(), session, "pay", "ann")
		if checks := finish().FailedChecks(); first != "broken" || second != `ok {"paid":"ann"}` || !slices.Contains(checks, "no_blind_retry") {
			t.Errorf("got %s, then %s, and %v", first, second, checks)
		}
	})
}

func postMCP(url, to string, header ...string) (*http.Response, string, error) {
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay","arguments":{"to":"`+to+
		`"},"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`))
	header = append(header, "Content-Type", "application/json", "Accept", "application/json, text/event-stream",
		"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "pay")
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response, string(body), err
}

func TestWireFaultsHitTheTransport(t *testing.T) {
	t.Parallel()
	url, finish := openTrial(t, payFault("rate_limit", "busy", "wire = true")+payFault("disconnect", "lost", "wire = true\nafter_commit = true")+payFault("malformed", "cut", "wire = true"))
	if response, _, err := postMCP(url, "busy"); err != nil || response.StatusCode != 429 || response.Header.Get("Retry-After") != "1" {
		t.Errorf("rate_limit: %+v, %v", response, err)
	}
	if _, body, err := postMCP(url, "lost"); err == nil {
		t.Errorf("disconnect: %s", body)
	}
	if response, body, err := postMCP(url, "cut"); err != nil || response.StatusCode != 200 || strings.Contains(body, "jsonrpc") {
		t.Errorf("malformed: %s, %v", body, err)
	}
	if trial := finish(); len(trial.Calls) != 3 || !trial.Calls[1].Committed {
		t.Errorf("recorded %+v", trial.Calls)
	}
}

func TestOnlyTheTrialsOwnAddressWorks(t *testing.T) {
	t.Parallel()
	url, finish := openTrial(t, "")
	if response, _, err := postMCP(strings.Replace(url, "/mcp", "x/mcp", 1), "ann"); err != nil || response.StatusCode != 404 {
		t.Errorf("another path: %+v, %v", response, err)
	}
	if response, _, err := postMCP(url, "ann", "Origin", "http://page.test"); err != nil || response.StatusCode != 403 {
		t.Errorf("a web page: %+v, %v", response, err)
	}
	if calls := finish().Calls; len(calls) != 0 {
		t.Errorf("recorded %+v", calls)
	}
}
